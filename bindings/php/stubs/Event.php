<?php

declare(strict_types=1);

namespace Fiscalhook;

/**
 * An authentic event. It crosses a job queue by `serialize`, or by `json_encode` and `fromTrusted`.
 *
 * A field that is absent or oddly shaped is null, and the value that came is still in `data`.
 */
final class Event implements \JsonSerializable
{
    /** The provider's name, such as `emissornfe`. */
    public readonly string $provider;

    /** The event's id, which every retry and resend repeats. */
    public readonly string $id;

    /** The provider's own name for the type, such as `nfe.autorizada`. */
    public readonly string $type;

    /** What happened, such as `authorized`, in the same words for both providers. A new type is `unknown`. */
    public readonly string $kind;

    /** `nfe`, `nfce` or `nfse`. */
    public readonly ?string $document;

    /** When the provider generated the event, in UTC. */
    public readonly ?\DateTimeImmutable $createdAt;

    /** When this attempt at delivery was signed, in UTC. */
    public readonly \DateTimeImmutable $signedAt;

    /** The issuing company: the envelope's, else the note's. */
    public readonly ?string $issuerCnpj;

    /** Your own reference for the note: the envelope's, else the note's. */
    public readonly ?string $ref;

    /** The item of the note's `events` that a correction or a refused cancellation is about. */
    public readonly ?string $relatedEventId;

    /** The note, for the kinds that have one. */
    public readonly ?Note $note;

    /** The envelope's `dados` or `data` as `json_decode` gives it, with arrays for objects. Built on first use. */
    public readonly mixed $data;

    /** The bytes that were signed. */
    public readonly string $body;

    /** Orders the states of one note. Null for an event that changes no state or has no time. */
    public readonly ?int $version;

    /** Whether a later state of this note had already been seen. A bare verifier says false. */
    public readonly bool $stale;

    /** The account that the event was received for. */
    public readonly ?string $account;

    /** Which try of a worker this is, from 1. Outside a worker it is always 1. */
    public readonly int $attempt;

    /** @var 'webhook'|'query' The second is for a note that you reconciled. */
    public readonly string $origin;

    private function __construct()
    {
    }

    /**
     * Rebuilds an event from its plain values, made in any language. No signature is checked, so they
     * must come from a place that only your own program can write to.
     *
     * @param array<string, mixed> $values
     * @throws FiscalhookException
     */
    public static function fromTrusted(mixed $values): Event
    {
    }

    /**
     * The properties as plain JSON values, with times as RFC 3339 text.
     *
     * @return array<string, mixed>
     */
    public function jsonSerialize(): array
    {
    }

    /** @return array<string, mixed> */
    public function __serialize(): array
    {
    }

    /** @param array<string, mixed> $data */
    public function __unserialize(mixed $data): void
    {
    }
}

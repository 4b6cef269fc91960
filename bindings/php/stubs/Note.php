<?php

declare(strict_types=1);

namespace Fiscalhook;

/**
 * An NF-e or NFS-e as its event describes it. A field that the provider does not send is null.
 *
 * Codes and identifiers are the text that came, unchecked.
 */
final class Note implements \JsonSerializable
{
    /** The provider's id for the note. */
    public readonly ?string $id;

    /** The provider's id for the issuing company. */
    public readonly ?string $companyId;

    /** Your own reference for the note. */
    public readonly ?string $ref;

    /** The issuing company. */
    public readonly ?string $issuerCnpj;

    /** `production`, `homologation`, or the text that came. */
    public readonly ?string $environment;

    /** The series. */
    public readonly ?int $series;

    /** The number within the series. */
    public readonly ?int $number;

    /** The access key. `AccessKey::parse` checks and splits it. */
    public readonly ?string $accessKey;

    /** The tax authority's protocol number. */
    public readonly ?string $protocol;

    /** When the note was authorized, in UTC. */
    public readonly ?\DateTimeImmutable $authorizedAt;

    /** The provider's own word for the note's state. */
    public readonly ?string $status;

    /** The provider's own message. */
    public readonly ?string $message;

    /** SEFAZ's status code (cStat). */
    public readonly ?string $sefazCode;

    /** SEFAZ's message, which gives the reason for a rejection. */
    public readonly ?string $sefazMessage;

    /** The provider's words for a rejection, a denial, a failure or a refusal. */
    public readonly ?string $reason;

    /** @var numeric-string|null The exact total, with at least two places, such as `115.50`. */
    public readonly ?string $total;

    /** Where the provider serves the note's XML. */
    public readonly ?string $xmlUrl;

    /** Where the provider serves the printable DANFE. */
    public readonly ?string $danfeUrl;

    /** @var list<mixed>|null The note's corrections and cancellations, as they came. */
    public readonly ?array $events;

    private function __construct()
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

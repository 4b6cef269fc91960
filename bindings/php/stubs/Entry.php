<?php

declare(strict_types=1);

namespace Fiscalhook;

/** An event in the inbox. */
final class Entry
{
    public readonly Event $event;

    /** @var 'waiting'|'held'|'dead'|'done'|'unmatched' */
    public readonly string $state;

    /** How many times it was handed out. */
    public readonly int $attempts;

    /** What its last failure reported. */
    public readonly ?string $lastError;

    public readonly \DateTimeImmutable $receivedAt;

    /** When a waiting event may be handed out, or a held one's lease ends. */
    public readonly ?\DateTimeImmutable $dueAt;

    /** Its place in the order of arrival, for the `after` of `Inbox::list`. */
    public readonly int $position;

    private function __construct()
    {
    }
}

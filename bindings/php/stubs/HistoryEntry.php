<?php

declare(strict_types=1);

namespace Fiscalhook;

/** One event in a note's history. */
final class HistoryEntry
{
    public readonly string $id;

    /** The provider's own name for its type. */
    public readonly string $type;

    public readonly string $kind;

    /** What became of it, such as `handled`, `stale` or `dead`. */
    public readonly string $outcome;

    /** When it arrived. */
    public readonly \DateTimeImmutable $at;

    public readonly ?string $account;

    /** How many times it was claimed for its handlers. */
    public readonly int $attempts;

    /** What its last failure reported, even if it was handled afterwards. */
    public readonly ?string $error;

    private function __construct()
    {
    }
}

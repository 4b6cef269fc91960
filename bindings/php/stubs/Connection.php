<?php

declare(strict_types=1);

namespace Fiscalhook;

/** @internal The socket of the current request. */
final class Connection
{
    private function __construct()
    {
    }

    /** @param ?int $clientPort Null where the process serves one connection at a time. */
    public static function reset(mixed $clientPort): void
    {
    }
}

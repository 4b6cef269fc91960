<?php

declare(strict_types=1);

namespace Fiscalhook;

/** What a run of a worker did. */
final class Summary
{
    /**
     * @internal Get one from `work`.
     * @param int $handled Events whose handlers returned, stale ones included.
     * @param int $failed Attempts in which a handler failed. Being put off is no failure.
     * @param int $dead Events that became dead.
     */
    public function __construct(
        public readonly int $handled,
        public readonly int $failed,
        public readonly int $dead,
    ) {
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook;

/** The HTTP response to a delivery. It tells the sender the outcome and nothing more. */
final class Reply
{
    /**
     * @internal Get one from a Receiver.
     * @param array<string, string> $headers
     */
    public function __construct(
        public readonly int $status,
        public readonly string $outcome,
        public readonly array $headers,
        public readonly string $body,
    ) {
    }
}

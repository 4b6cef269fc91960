<?php

declare(strict_types=1);

namespace Fiscalhook;

/** How one delivery, or one attempt of a worker, ended. */
final class Observation
{
    /**
     * @internal Get one from `Receiver::observe`.
     * @param string $outcome The same as in a delivery's reply.
     * @param string|null $account That of a refused request is only what the request claimed.
     * @param Event|null $event Null for a request that was not verified.
     * @param int|null $attempt Which attempt of a worker this is, from 1. A delivery has none.
     * @param float $seconds The time of the whole delivery, or of an attempt's handlers.
     * @param \Throwable|null $error What the handler threw, or else the FiscalhookException that
     *     decided the outcome.
     * @param bool $dead Whether the event is now dead.
     */
    public function __construct(
        public readonly string $outcome,
        public readonly string $provider,
        public readonly ?string $account,
        public readonly ?Event $event,
        public readonly ?int $attempt,
        public readonly float $seconds,
        public readonly ?\Throwable $error,
        public readonly bool $dead,
    ) {
    }
}

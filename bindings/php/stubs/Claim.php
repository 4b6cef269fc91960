<?php

declare(strict_types=1);

namespace Fiscalhook;

/**
 * A lease on an event and its note. One that is still open when the request ends is released.
 *
 * Each method throws StoreException: `lease_lost` if the claim is over or was taken over.
 */
final class Claim
{
    /** @var 'acquired'|'in_progress'|'done' */
    public readonly string $status;

    /** The event, with its `stale` and `account` filled in. */
    public readonly Event $event;

    /** How many times the inbox has handed out this event, this time included. */
    public readonly int $attempts;

    private function __construct()
    {
    }

    /** Records that the event is done. */
    public function complete(): void
    {
    }

    /** Gives the event up, so that it can be claimed again at once. */
    public function release(): void
    {
    }

    /** Starts the lease again from now. */
    public function renew(): void
    {
    }

    /**
     * Records a failure. The inbox tries again after a back-off, until the attempts are spent.
     *
     * @param \Throwable|string $error
     */
    public function fail(mixed $error): void
    {
    }
}

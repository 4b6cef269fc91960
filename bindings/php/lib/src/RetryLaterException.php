<?php

declare(strict_types=1);

namespace Fiscalhook;

/**
 * Throw it in a handler to get the event again after this many seconds.
 *
 * It is no failure, and spends no attempt. An event that is put off for a day is dead. Inside a
 * request the reply is 503, and the platform decides when to try again.
 */
final class RetryLaterException extends \Exception
{
    /** @throws ConfigException */
    public function __construct(public readonly int|float $seconds)
    {
        Engine::checkDelay($seconds);
        parent::__construct("retry in $seconds s");
    }

    /**
     * Leaves out the trace, whose arguments PHP cannot serialise.
     *
     * @return array<string, mixed>
     */
    public function __serialize(): array
    {
        return get_object_vars($this);
    }
}

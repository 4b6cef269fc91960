<?php

declare(strict_types=1);

namespace Fiscalhook;

/** A provider's fixed waits between attempts at a delivery. */
final class RetrySchedule
{
    /** How many attempts a delivery gets, the first included. */
    public readonly int $maxAttempts;

    /**
     * @param string $provider Such as `emissornfe`.
     * @throws ConfigException
     */
    public function __construct(mixed $provider)
    {
    }

    /**
     * The seconds to wait after an attempt fails, or null once the attempts are spent.
     *
     * @param int $attempt The first is 1.
     * @throws ConfigException
     */
    public function delayAfter(mixed $attempt): ?int
    {
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook;

/** @internal One run of a worker. It says what the library must do next. */
final class Worker
{
    public function __construct(mixed $engines, mixed $untilIdle, mixed $maxSeconds)
    {
    }

    /** @return array{string, int, mixed} The step's name, its receiver's place, and its argument. */
    public function next(mixed $stop): array
    {
    }

    public function callStore(): void
    {
    }

    public function armSecondSignal(mixed $armed): void
    {
    }

    /** @return array{string, string} The level and the message. */
    public static function signalLine(mixed $name): array
    {
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Fiscalhook\Engine;
use Fiscalhook\Observation;
use Fiscalhook\Task;
use Throwable;

/**
 * Passes on what the core reports: a line to the log, and an observation to the observers.
 *
 * @internal
 */
final class Reports
{
    /** @var list<callable(Observation): mixed> */
    public array $observers = [];

    /** @var array<int, Throwable> What the user's code threw, until the report of its ending. */
    private array $thrown = [];

    public function __construct(public readonly Log $log)
    {
    }

    public function failed(Task $task, Throwable $error): void
    {
        $this->thrown[] = $error;
        $task->failed($error, '; ' . Log::trace($error), array_key_last($this->thrown));
    }

    /**
     * @param array{string, string}|null $line
     * @param array<string, mixed>|null $seen Its error is a number if the user's code threw it.
     */
    public function passOn(?array $line, ?array $seen): void
    {
        $thrown = null;
        if (is_int($number = $seen['error'] ?? null)) {
            $thrown = $seen['error'] = $this->thrown[$number];
            unset($this->thrown[$number]);
        }
        if ($line) {
            $this->log->write(...$line, error: $thrown);
        }
        foreach ($seen ? $this->observers : [] as $observer) {
            try {
                $observer(new Observation(...$seen));
            } catch (Throwable $error) {
                $this->log->write(...Engine::failedObserverLine($error, '; ' . Log::trace($error)), error: $error);
            }
        }
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Fiscalhook\Worker;

/**
 * Notes SIGTERM and SIGINT instead of dying of them. Without pcntl it does nothing.
 *
 * The handler that was there before is called only when the worker has stopped. Such a handler
 * usually exits, as Symfony Console's does, which would cut the event in hand short.
 *
 * @internal
 */
final class StopSignals
{
    /** @var array{int, mixed}|null The signal that came, and what pcntl says about it. */
    private ?array $received = null;

    /** @var array<int, callable|int> */
    private array $earlier = [];

    public function __construct(private readonly Worker $worker, Log $log)
    {
        $names = function_exists('pcntl_signal') ? [SIGTERM => 'SIGTERM', SIGINT => 'SIGINT'] : [];
        foreach ($names as $signal => $name) {
            $this->earlier[$signal] = pcntl_signal_get_handler($signal);
            pcntl_signal($signal, function (int $signal, mixed $details) use ($name, $log): void {
                $this->received = [$signal, $details];
                $log->write(...Worker::signalLine($name));
            });
        }
        $worker->armSecondSignal((bool) $names);
    }

    public function received(): bool
    {
        if ($this->earlier) {
            pcntl_signal_dispatch();
        }
        return $this->received !== null;
    }

    /** Puts the earlier handlers back, and passes on the signal if one came. */
    public function handBack(): void
    {
        // A signal that is still queued was meant for the worker.
        $this->received();
        $this->worker->armSecondSignal(false);
        foreach ($this->earlier as $signal => $handler) {
            pcntl_signal($signal, $handler);
        }
        if ($this->received && is_callable($earlier = $this->earlier[$this->received[0]])) {
            $earlier(...$this->received);
        }
    }
}

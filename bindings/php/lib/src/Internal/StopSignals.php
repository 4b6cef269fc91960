<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Fiscalhook\Worker;

/**
 * Notes SIGTERM and SIGINT instead of dying of them, and calls the handlers that were there before.
 * Without pcntl it does nothing.
 *
 * @internal
 */
final class StopSignals
{
    private bool $received = false;

    /** @var array<int, callable|int> */
    private array $earlier = [];

    public function __construct(private readonly Worker $worker, Log $log)
    {
        $names = function_exists('pcntl_signal') ? [SIGTERM => 'SIGTERM', SIGINT => 'SIGINT'] : [];
        foreach ($names as $signal => $name) {
            $earlier = $this->earlier[$signal] = pcntl_signal_get_handler($signal);
            pcntl_signal($signal, function (mixed ...$arguments) use ($earlier, $name, $log): void {
                $this->received = true;
                $log->write(...Worker::signalLine($name));
                if (is_callable($earlier)) {
                    $earlier(...$arguments);
                }
            });
        }
        $worker->armSecondSignal((bool) $names);
    }

    public function received(): bool
    {
        if ($this->earlier) {
            pcntl_signal_dispatch();
        }
        return $this->received;
    }

    public function restore(): void
    {
        // A signal that is still queued was meant for the worker.
        $this->received();
        $this->worker->armSecondSignal(false);
        foreach ($this->earlier as $signal => $handler) {
            pcntl_signal($signal, $handler);
        }
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

/**
 * Notes SIGTERM and SIGINT instead of dying of them. Without pcntl it does nothing.
 *
 * @internal
 */
final class StopSignals
{
    private bool $received = false;

    /** @var array<int, callable|int> */
    private array $earlier = [];

    public function __construct()
    {
        foreach (function_exists('pcntl_signal') ? [SIGTERM, SIGINT] : [] as $signal) {
            $this->earlier[$signal] = pcntl_signal_get_handler($signal);
            pcntl_signal($signal, fn (): bool => $this->received = true);
        }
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
        foreach ($this->earlier as $signal => $handler) {
            pcntl_signal($signal, $handler);
        }
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;
use Fiscalhook\Summary;
use Fiscalhook\Worker;

/**
 * Does the steps of the core's worker, with one slot.
 *
 * @internal
 */
final class Loop
{
    /** @param list<Host> $hosts In the order of the worker's engines. */
    public static function run(Worker $worker, array $hosts, ?Closure $stop, bool $signals): Summary
    {
        $listener = $signals ? new StopSignals($worker, $hosts[0]->reports->log) : null;
        try {
            while (true) {
                [$step, $receiver, $argument] = $worker->next($listener?->received() || ($stop && $stop()));
                if ($step === 'done') {
                    return new Summary(...$argument);
                }
                match ($step) {
                    'run' => $hosts[$receiver]->drive($argument),
                    'store' => $worker->callStore(),
                    'wait' => usleep($argument),
                    'report' => $hosts[$receiver]->reports->passOn(...$argument),
                };
            }
        } finally {
            $listener?->handBack();
        }
    }
}

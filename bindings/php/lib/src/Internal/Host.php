<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;
use Fiscalhook\Event;
use Fiscalhook\Reply;
use Fiscalhook\RetryLaterException;
use Fiscalhook\Task;
use SensitiveParameter;
use Throwable;

/**
 * Does the steps that the core asks for: it calls the user's code or the store, reports, or sleeps.
 *
 * @internal
 */
final class Host
{
    /** @var list<callable(Event): mixed> In the order of `Engine::on`. */
    public array $handlers = [];

    public function __construct(
        public readonly Reports $reports,
        #[SensitiveParameter] private readonly ?Closure $findSecrets,
        private readonly ?Closure $findEnvironment,
    ) {
    }

    /** Drives one delivery or one attempt to its end, and returns its reply, if it has one. */
    public function drive(Task $task, #[SensitiveParameter] ?Closure $findAccount = null): ?Reply
    {
        while (true) {
            [$step, $argument] = $task->next();
            if ($step === 'done') {
                return $argument ? new Reply(...$argument) : null;
            }
            match ($step) {
                'store' => $task->callStore(),
                'sleep' => usleep($argument),
                'report' => $this->reports->passOn(...$argument),
                default => $this->callUser($task, $step, $argument, $findAccount),
            };
        }
    }

    private function callUser(
        Task $task,
        string $step,
        mixed $argument,
        #[SensitiveParameter] ?Closure $findAccount,
    ): void {
        try {
            if ($step === 'account') {
                $task->foundAccount((string) $findAccount());
            } elseif ($step === 'secrets') {
                $task->foundSecrets(($this->findSecrets)($argument));
            } elseif ($step === 'environment') {
                $task->foundEnvironment(($this->findEnvironment)($argument));
            } else {
                [$event, $routes] = $argument;
                foreach ($routes as $route) {
                    $this->handlers[$route]($event);
                }
                $task->handled();
            }
        } catch (RetryLaterException $later) {
            $task->putOff($later->seconds);
        } catch (Throwable $error) {
            $this->reports->failed($task, $error);
        }
    }
}

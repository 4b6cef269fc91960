<?php

declare(strict_types=1);

namespace Fiscalhook;

/**
 * A Receiver without its handlers. Each delivery and each attempt is a Task on it.
 *
 * @internal It changes with the library, in any release.
 */
final class Engine
{
    public function __construct(
        mixed $provider,
        #[\SensitiveParameter] mixed $secrets,
        mixed $byAccount,
        #[\SensitiveParameter] mixed $store,
        mixed $environment,
        mixed $environmentByAccount,
        mixed $header,
        mixed $oncePerState,
        mixed $deferred,
        mixed $tolerance,
        mixed $maxBody,
        mixed $namespace,
        mixed $lease,
        mixed $retention,
        mixed $maxAttempts,
    ) {
    }

    public function on(mixed $name, mixed $includeStale, mixed $yields): void
    {
    }

    public function checkAccounts(mixed $named): void
    {
    }

    /** How much the headers look like a delivery's: `unlike`, `possible` or `certain`. */
    public function likeness(#[\SensitiveParameter] mixed $headers): string
    {
    }

    /** Gives the task that refuses the request, if that many bytes are too many. */
    public function refuseSize(mixed $bytes): ?Task
    {
    }

    /** With `$findAccount`, the task asks for the account. Otherwise the request names none. */
    public function delivery(mixed $body, #[\SensitiveParameter] mixed $headers, mixed $findAccount, mixed $now): Task
    {
    }

    public function query(mixed $note, mixed $kind, mixed $account): Task
    {
    }

    public function advanceClock(mixed $seconds): void
    {
    }

    public static function checkDelay(mixed $seconds): void
    {
    }

    /** @return array{string, string} The level and the message. */
    public static function failedObserverLine(mixed $error, mixed $trace): array
    {
    }

    public static function firstTimeSchema(mixed $dialect): string
    {
    }

    /** @return array{string, list<string>, ?int} The SQL, its parameters, and the error that means "seen". */
    public static function firstTimeInsert(
        mixed $dialect,
        mixed $event,
        mixed $scope,
        mixed $per,
        mixed $inTransaction,
    ): array {
    }

    public static function firstTimePruneStatement(mixed $dialect, mixed $olderThan): string
    {
    }
}

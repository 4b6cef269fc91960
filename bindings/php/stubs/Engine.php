<?php

declare(strict_types=1);

namespace Fiscalhook;

/**
 * Decides a Receiver's outcomes. A report is an array of Reply's fields, and `logs`.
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

    /** @return array<string, mixed>|null A report, if that many bytes are too many. */
    public function refuseSize(mixed $bytes): ?array
    {
    }

    /** @return array<string, mixed> A report. */
    public function lookupFailed(mixed $error): array
    {
    }

    /** @return Job|array<string, mixed> A job to run, or a report. */
    public function begin(
        mixed $body,
        #[\SensitiveParameter] mixed $headers,
        mixed $account,
        #[\SensitiveParameter] mixed $secrets,
        mixed $now,
    ): mixed {
    }

    /** @return Job|array{microseconds: int, logs: list<array{string, string}>}|null Run, pause or stop. */
    public function turn(mixed $untilIdle): mixed
    {
    }

    /** @return array{logs: list<array{string, string}>, next: ?Job} Records a handled job, and may claim the next. */
    public function follow(mixed $job, mixed $goOn): array
    {
    }

    public static function firstTimeSchema(mixed $dialect): string
    {
    }

    /** @return array{string, list<string>, ?int} The SQL, its parameters, and the error that means "seen". */
    public static function firstTimeInsert(mixed $dialect, mixed $event, mixed $scope, mixed $inTransaction): array
    {
    }
}

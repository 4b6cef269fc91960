<?php

declare(strict_types=1);

namespace Fiscalhook;

use Fiscalhook\Internal\Extension;
use Fiscalhook\Internal\Loop;
use Fiscalhook\Internal\Seen;

/**
 * Handles the receivers' deferred events, one at a time. For more at once, run more processes.
 *
 * It stops when none is due if `$untilIdle`, after `$maxSeconds`, or once `$stop` returns true. Where
 * pcntl is loaded, SIGTERM and SIGINT stop it too, unless `$signals` is false. It then finishes the
 * event in hand, and returns what it did.
 *
 * @param array<Receiver> $receivers
 * @param (\Closure(): bool)|null $stop
 * @throws ConfigException
 * @throws StoreException Only with `$untilIdle`: otherwise an outage is waited out.
 */
function work(
    array $receivers,
    bool $untilIdle = false,
    int|float|null $maxSeconds = null,
    ?\Closure $stop = null,
    bool $signals = true,
): Summary {
    Extension::check();
    // The extension refuses the list if a null stands in it for something that is no receiver.
    $parts = fn (mixed $it): array
        => $it instanceof Receiver ? (fn (): array => [$this->engine, $this->host])->call($it) : [null, null];
    $listed = array_map($parts, $receivers);
    $worker = new Worker(array_column($listed, 0), $untilIdle, $maxSeconds);
    return Loop::run($worker, array_column($listed, 1), $stop, $signals);
}

/**
 * Runs `$work` only the first time for this event and scope, in a transaction of its own, and says
 * whether it ran. It commits if `$work` returns and rolls back if it throws.
 *
 * @param callable(\PDO): mixed $work
 * @throws ConfigException If a transaction is already open: inside one, use `firstTime`.
 * @throws \PDOException Whatever the connection's error mode, inside `$work` too.
 */
function once(\PDO $connection, Event $event, string $scope, callable $work): bool
{
    return Seen::once($connection, $event, $scope, $work);
}

/**
 * Says whether this is the first time that the effect named `$scope` is done for this event.
 *
 * Call it inside the transaction that does the work, on SQLite, PostgreSQL or MySQL/MariaDB.
 *
 * @throws ConfigException Outside a transaction.
 * @throws \PDOException Whatever the connection's error mode.
 */
function firstTime(\PDO $connection, Event $event, string $scope): bool
{
    return Seen::insert($connection, $event, $scope);
}

/**
 * The statement that creates the table of `once` and `firstTime`, for your own migration.
 *
 * @param string $dialect `sqlite`, `postgres`, `mysql` or `mariadb`, or PDO's name for the driver.
 * @throws ConfigException
 */
function firstTimeSchema(string $dialect): string
{
    Extension::check();
    return Engine::firstTimeSchema($dialect);
}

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
 * @template Connection of \PDO|\mysqli
 * @param Connection $connection
 * @param callable(Connection): mixed $work
 * @param 'event'|'state' $per As for `firstTime`.
 * @throws ConfigException If a transaction is already open: inside one, use `firstTime`.
 * @throws \PDOException|\mysqli_sql_exception Whatever the error mode, inside `$work` too.
 */
function once(\PDO|\mysqli $connection, Event $event, string $scope, callable $work, string $per = 'event'): bool
{
    return (new Seen($connection))->once($event, $scope, $per, $work);
}

/**
 * Says whether this is the first time that the effect named `$scope` is done for this event.
 *
 * Call it inside the transaction that does the work, on SQLite, PostgreSQL or MySQL/MariaDB.
 *
 * @param 'event'|'state' $per With `state` it is true once for a note and kind, whatever the event's id.
 * @throws ConfigException Outside a transaction.
 * @throws \PDOException|\mysqli_sql_exception Whatever the error mode.
 */
function firstTime(\PDO|\mysqli $connection, Event $event, string $scope, string $per = 'event'): bool
{
    return (new Seen($connection))->firstTime($event, $scope, $per);
}

/**
 * The insert of `firstTime`, for any other driver. Run it inside the transaction that does the work.
 *
 * It is the first time if one row is inserted. On MySQL a repeat is error 1062, a duplicate key.
 *
 * @param string $dialect As for `firstTimeSchema`.
 * @param 'event'|'state' $per As for `firstTime`.
 * @return array{string, array{string, string}} The SQL, with a `?` for each parameter, and the parameters.
 * @throws ConfigException
 */
function firstTimeStatement(string $dialect, Event $event, string $scope, string $per = 'event'): array
{
    [$sql, $parameters] = Engine::firstTimeInsert($dialect, $event, $scope, $per, inTransaction: true);
    return [$sql, $parameters];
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

/**
 * The statement that deletes that table's old rows. An effect whose row is gone can happen again.
 *
 * @param string $dialect As for `firstTimeSchema`.
 * @param int|float $olderThan In seconds, and at least a day.
 * @throws ConfigException
 */
function firstTimePruneStatement(string $dialect, int|float $olderThan): string
{
    Extension::check();
    return Engine::firstTimePruneStatement($dialect, $olderThan);
}

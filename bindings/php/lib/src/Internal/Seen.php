<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;
use Fiscalhook\ConfigException;
use Fiscalhook\Engine;
use Fiscalhook\Event;
use PDO;
use PDOException;
use Throwable;

/**
 * `firstTime` and `once`, through PDO.
 *
 * @internal
 */
final class Seen
{
    public static function insert(PDO $connection, Event $event, string $scope): bool
    {
        return self::throwing($connection, static function () use ($connection, $event, $scope): bool {
            $driver = self::driver($connection);
            $inTransaction = self::inTransaction($connection)
                || ($driver === 'mysql' && !$connection->getAttribute(PDO::ATTR_AUTOCOMMIT));
            [$sql, $parameters, $duplicateKey] = Engine::firstTimeInsert($driver, $event, $scope, $inTransaction);
            try {
                $statement = $connection->prepare($sql);
                $statement->execute($parameters);
                return $statement->rowCount() === 1;
            } catch (PDOException $error) {
                $isRepeat = $duplicateKey !== null && ($error->errorInfo[1] ?? null) === $duplicateKey;
                return $isRepeat ? false : throw $error;
            }
        });
    }

    public static function once(PDO $connection, Event $event, string $scope, callable $work): bool
    {
        return self::throwing($connection, static function () use ($connection, $event, $scope, $work): bool {
            // Joining it would report the effect as done while its owner could still roll it back.
            if (self::inTransaction($connection)) {
                throw new ConfigException(
                    'once begins its own transaction, and one is already open: inside it, use firstTime',
                );
            }
            $connection->beginTransaction();
            try {
                $isFirst = self::insert($connection, $event, $scope);
                if ($isFirst) {
                    $connection->exec('SAVEPOINT fiscalhook');
                    $work($connection);
                    // This fails if the work caught an error that aborted the transaction. COMMIT would not.
                    $connection->exec('RELEASE SAVEPOINT fiscalhook');
                }
                $connection->commit();
                return $isFirst;
            } catch (Throwable $error) {
                self::rollBack($connection);
                throw $error;
            }
        });
    }

    /**
     * In a quieter error mode, a failed insert would read as "seen before" and a failed write as done.
     *
     * @param Closure(): bool $queries
     */
    private static function throwing(PDO $connection, Closure $queries): bool
    {
        $mode = $connection->getAttribute(PDO::ATTR_ERRMODE);
        $connection->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_EXCEPTION);
        try {
            return $queries();
        } finally {
            $connection->setAttribute(PDO::ATTR_ERRMODE, $mode);
        }
    }

    private static function rollBack(PDO $connection): void
    {
        try {
            // SQLite rolls back by itself on some errors. PDO does not notice, and would never begin again.
            if (self::driver($connection) === 'sqlite' && $connection->inTransaction()) {
                self::tryToBegin($connection);
            }
            $connection->rollBack();
        } catch (PDOException) {
            // The transaction is gone already, and the first error says why.
        }
    }

    private static function inTransaction(PDO $connection): bool
    {
        if ($connection->inTransaction() || self::driver($connection) !== 'sqlite') {
            return $connection->inTransaction();
        }
        // PDO's SQLite driver does not notice a transaction begun in SQL, such as `BEGIN IMMEDIATE`.
        if (!self::tryToBegin($connection)) {
            return true;
        }
        $connection->exec('COMMIT');
        return false;
    }

    private static function tryToBegin(PDO $connection): bool
    {
        try {
            $connection->exec('BEGIN');
            return true;
        } catch (PDOException) {
            return false;
        }
    }

    private static function driver(PDO $connection): string
    {
        return $connection->getAttribute(PDO::ATTR_DRIVER_NAME);
    }
}

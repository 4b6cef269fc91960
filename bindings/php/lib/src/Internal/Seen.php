<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Fiscalhook\Engine;
use Fiscalhook\Event;
use PDO;
use PDOException;

/**
 * Runs the statement of `firstTime` through PDO.
 *
 * @internal
 */
final class Seen
{
    public static function insert(PDO $connection, Event $event, string $scope): bool
    {
        // In a quieter mode a failed insert would read as "seen before", and the work would be lost.
        $mode = $connection->getAttribute(PDO::ATTR_ERRMODE);
        $connection->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_EXCEPTION);
        $duplicateKey = null;
        try {
            $driver = $connection->getAttribute(PDO::ATTR_DRIVER_NAME);
            $inTransaction = self::inTransaction($connection, $driver);
            [$sql, $parameters, $duplicateKey] = Engine::firstTimeInsert($driver, $event, $scope, $inTransaction);
            $statement = $connection->prepare($sql);
            $statement->execute($parameters);
            return $statement->rowCount() === 1;
        } catch (PDOException $error) {
            return $duplicateKey !== null && ($error->errorInfo[1] ?? null) === $duplicateKey ? false : throw $error;
        } finally {
            $connection->setAttribute(PDO::ATTR_ERRMODE, $mode);
        }
    }

    private static function inTransaction(PDO $connection, string $driver): bool
    {
        return $connection->inTransaction() || match ($driver) {
            'mysql' => !$connection->getAttribute(PDO::ATTR_AUTOCOMMIT),
            'sqlite' => self::refusesToBegin($connection),
            default => false,
        };
    }

    /** PDO's SQLite driver does not notice a transaction begun in SQL, such as `BEGIN IMMEDIATE`. */
    private static function refusesToBegin(PDO $connection): bool
    {
        try {
            $connection->exec('BEGIN');
        } catch (PDOException) {
            return true;
        }
        $connection->exec('COMMIT');
        return false;
    }
}

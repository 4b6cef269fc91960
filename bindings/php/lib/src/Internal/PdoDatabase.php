<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;
use PDO;
use PDOException;

/** @internal */
final class PdoDatabase implements Database
{
    public function __construct(private readonly PDO $connection)
    {
    }

    public function dialect(): string
    {
        return $this->connection->getAttribute(PDO::ATTR_DRIVER_NAME);
    }

    public function throwing(Closure $queries): bool
    {
        $mode = $this->connection->getAttribute(PDO::ATTR_ERRMODE);
        $this->connection->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_EXCEPTION);
        try {
            return $queries();
        } finally {
            $this->connection->setAttribute(PDO::ATTR_ERRMODE, $mode);
        }
    }

    public function inTransaction(): bool
    {
        return $this->hasBegun()
            || ($this->dialect() === 'mysql' && !$this->connection->getAttribute(PDO::ATTR_AUTOCOMMIT));
    }

    public function insert(string $sql, array $parameters, ?int $duplicateKey): bool
    {
        try {
            $statement = $this->connection->prepare($sql);
            $statement->execute($parameters);
            return $statement->rowCount() === 1;
        } catch (PDOException $error) {
            $isRepeat = $duplicateKey !== null && ($error->errorInfo[1] ?? null) === $duplicateKey;
            return $isRepeat ? false : throw $error;
        }
    }

    public function execute(string $sql): void
    {
        $this->connection->exec($sql);
    }

    public function begin(): bool
    {
        return !$this->hasBegun() && $this->connection->beginTransaction();
    }

    public function commit(): void
    {
        $this->connection->commit();
    }

    public function rollBack(): void
    {
        try {
            // SQLite rolls back by itself on some errors. PDO does not notice, and would never begin again.
            if ($this->dialect() === 'sqlite' && $this->connection->inTransaction()) {
                $this->tryToBegin();
            }
            $this->connection->rollBack();
        } catch (PDOException) {
            return;
        }
    }

    private function hasBegun(): bool
    {
        if ($this->connection->inTransaction() || $this->dialect() !== 'sqlite') {
            return $this->connection->inTransaction();
        }
        // PDO's SQLite driver does not notice a transaction begun in SQL, such as `BEGIN IMMEDIATE`.
        if (!$this->tryToBegin()) {
            return true;
        }
        $this->execute('COMMIT');
        return false;
    }

    private function tryToBegin(): bool
    {
        try {
            $this->execute('BEGIN');
            return true;
        } catch (PDOException) {
            return false;
        }
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;
use mysqli;
use mysqli_driver;
use mysqli_sql_exception;

/** @internal */
final class MysqliDatabase implements Database
{
    private const NO_SUCH_SAVEPOINT = 1305;

    public function __construct(private readonly mysqli $connection)
    {
    }

    public function dialect(): string
    {
        return 'mysql';
    }

    /** mysqli has one error mode for all connections, and WordPress turns it off. */
    public function throwing(Closure $queries): bool
    {
        $mode = (new mysqli_driver())->report_mode;
        mysqli_report(MYSQLI_REPORT_ERROR | MYSQLI_REPORT_STRICT);
        try {
            return $queries();
        } finally {
            mysqli_report($mode);
        }
    }

    /** mysqli cannot be asked. But only in a transaction does a savepoint outlive its statement. */
    public function inTransaction(): bool
    {
        $this->execute('SAVEPOINT fiscalhook_probe');
        try {
            $this->execute('RELEASE SAVEPOINT fiscalhook_probe');
            return true;
        } catch (mysqli_sql_exception $error) {
            return $error->getCode() === self::NO_SUCH_SAVEPOINT ? false : throw $error;
        }
    }

    public function insert(string $sql, array $parameters, ?int $duplicateKey): bool
    {
        try {
            return $this->connection->execute_query($sql, $parameters);
        } catch (mysqli_sql_exception $error) {
            return $error->getCode() === $duplicateKey ? false : throw $error;
        }
    }

    public function execute(string $sql): void
    {
        $this->connection->query($sql);
    }

    public function begin(): bool
    {
        return !$this->inTransaction() && $this->connection->begin_transaction();
    }

    public function commit(): void
    {
        $this->connection->commit();
    }

    public function rollBack(): void
    {
        try {
            $this->connection->rollback();
        } catch (mysqli_sql_exception) {
            return;
        }
    }
}

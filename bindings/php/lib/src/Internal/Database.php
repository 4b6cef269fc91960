<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;

/**
 * What `firstTime` and `once` need from the user's own connection.
 *
 * @internal
 */
interface Database
{
    public function dialect(): string;

    /**
     * Runs `$queries` so that a failed statement throws. In a quieter error mode, a failed insert
     * would read as "seen before" and a failed write as done. The methods below are called inside it.
     *
     * @param Closure(): bool $queries
     */
    public function throwing(Closure $queries): bool;

    /** Whether a statement would be left uncommitted. */
    public function inTransaction(): bool;

    /**
     * Says whether a row was inserted.
     *
     * @param list<string> $parameters
     * @param int|null $duplicateKey The database's error for a row that is there already.
     */
    public function insert(string $sql, array $parameters, ?int $duplicateKey): bool;

    public function execute(string $sql): void;

    /** Begins a transaction, or gives false if one is open. */
    public function begin(): bool;

    public function commit(): void;

    /** Never throws: if the transaction is gone already, the first error says why. */
    public function rollBack(): void;
}

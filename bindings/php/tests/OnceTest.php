<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Event;
use Fiscalhook\Testing;
use PDO;
use PDOException;

use function Fiscalhook\firstTime;
use function Fiscalhook\firstTimePruneStatement;
use function Fiscalhook\firstTimeStatement;
use function Fiscalhook\once;

/** `once` and `firstTime`, on each of PDO's drivers. */
final class OnceTest extends TestCase
{
    public static function drivers(): array
    {
        return ['sqlite' => ['sqlite'], 'pgsql' => ['pgsql'], 'mysql' => ['mysql']];
    }

    /** @dataProvider drivers */
    public function testWorkIsDoneOnceForEachScopeAndAgainAfterARollback(string $driver): void
    {
        $pdo = self::connect($driver);
        $pdo->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_SILENT);
        $event = self::event();
        $attempt = function (string $scope, string $end) use ($pdo, $event) {
            $pdo->exec('BEGIN');
            return [firstTime($pdo, $event, $scope), $pdo->exec($end)][0];
        };
        self::assertSame(
            [true, true, false, true],
            [$attempt('a', 'ROLLBACK'), $attempt('a', 'COMMIT'), $attempt('a', 'COMMIT'), $attempt('A', 'COMMIT')],
        );
        self::assertFails('invalid_config', fn () => firstTime($pdo, $event, 'b'), 'inside the transaction');
    }

    public function testAMissingTableIsNeverTakenForARepeat(): void
    {
        $pdo = new PDO('sqlite::memory:', options: [PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT]);
        $pdo->beginTransaction();
        $this->expectException(PDOException::class);
        firstTime($pdo, self::event(), 'invoice');
    }

    /** @dataProvider drivers */
    public function testOnceRollsBackAFailedStatementEvenInSilentMode(string $driver): void
    {
        [$pdo, $event] = [self::connect($driver), self::event()];
        $pdo->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_SILENT);
        $attempt = fn (string $ref, string $table) => once($pdo, $event, 'invoice', fn (PDO $given) => [
            $given->exec("INSERT INTO invoices VALUES ('$ref')"),
            $given->exec("DELETE FROM $table WHERE 1 = 0"),
        ]);
        self::assertInstanceOf(PDOException::class, self::thrownBy(fn () => $attempt('a', 'absent')));
        self::assertSame([true, false], [$attempt('b', 'invoices'), $attempt('c', 'invoices')]);
        self::assertSame(['b'], self::invoices($pdo));
        self::assertSame(PDO::ERRMODE_SILENT, $pdo->getAttribute(PDO::ATTR_ERRMODE));
    }

    /** @dataProvider drivers */
    public function testOnceRefusesAnOpenTransactionAndLeavesItAlone(string $driver): void
    {
        $pdo = self::connect($driver);
        $pdo->exec('BEGIN');
        $pdo->exec("INSERT INTO invoices VALUES ('mine')");
        self::assertFails('invalid_config', fn () => once($pdo, self::event(), 'a', self::fail(...)), 'already open');
        $pdo->exec('COMMIT');
        self::assertSame(['mine'], self::invoices($pdo));
    }

    /** @dataProvider drivers */
    public function testATransactionThatTheWorkAbortedIsNotTakenForACommit(string $driver): void
    {
        $abort = match ($driver) {
            'pgsql' => 'SELECT nothing',
            'sqlite' => 'INSERT OR ROLLBACK INTO invoices VALUES (NULL)',
            'mysql' => 'ROLLBACK',
        };
        [$pdo, $event] = [self::connect($driver), self::event()];
        $swallow = fn () => self::thrownBy(fn () => [$pdo->exec($abort), throw new \Exception()]);
        self::assertInstanceOf(PDOException::class, self::thrownBy(fn () => once($pdo, $event, 'a', $swallow)));
        self::assertTrue(once($pdo, $event, 'a', fn () => null));
    }

    /** @dataProvider drivers */
    public function testPerStateIsOnceForANoteAndKindWhateverTheId(string $driver): void
    {
        [$pdo, $ref] = [self::connect($driver), uniqid()];
        $event = fn () => self::event(data: ['ref' => $ref]);
        $run = fn (Event $event, string $per) => once($pdo, $event, 'stock', fn () => null, per: $per);
        $cancelled = Testing::delivery('emissornfe', 'nfe.cancelada', self::SECRET, ['ref' => $ref]);
        $events = [$event(), $event(), self::verifier()->verify(...$cancelled), self::event(data: ['ref' => "$ref-2"])];
        self::assertSame([true, false, true, true], array_map(fn ($it) => $run($it, 'state'), $events));
        self::assertSame([true, true], [$run($event(), 'event'), $run($event(), 'event')]);
        self::assertFails('invalid_config', fn () => $run($event(), 'note'), 'per must be');

        $pdo->beginTransaction();
        self::assertFalse(firstTime($pdo, $event(), 'stock', per: 'state'));
        $pdo->rollBack();
    }

    /** @dataProvider drivers */
    public function testTheStatementWritesTheRowThatFirstTimeReads(string $driver): void
    {
        [$pdo, $event] = [self::connect($driver), self::event(data: ['ref' => uniqid()])];
        foreach (['event', 'state'] as $per) {
            [$sql, $parameters] = firstTimeStatement($driver, $event, 'a', $per);
            self::assertStringContainsString('VALUES (?, ?,', $sql);
            $pdo->prepare($sql)->execute($parameters);
            self::assertFalse(once($pdo, $event, 'a', self::fail(...), $per));
        }
        self::assertFails('invalid_config', fn () => firstTimeStatement('oracle', $event, 'a'), 'mariadb');
    }

    /** @dataProvider drivers */
    public function testPruningForgetsOnlyOldRows(string $driver): void
    {
        [$pdo, $event, $scope] = [self::connect($driver), self::event(), uniqid()];
        $runsAgainAfter = function (int $days) use ($pdo, $event, $scope): bool {
            $then = gmdate('Y-m-d H:i:s', time() - $days * 86400);
            $pdo->exec("UPDATE fiscalhook_seen SET seen_at = '$then' WHERE scope = '$scope'");
            Manual::run(Manual::snippet('firstTimePruneStatement'), pdo: $pdo);
            return once($pdo, $event, $scope, fn () => null);
        };
        self::assertSame([true, false, true], array_map($runsAgainAfter, [0, 89, 91]));
        self::assertFails('invalid_config', fn () => firstTimePruneStatement($driver, 90), 'in seconds');
        self::assertFails('invalid_config', fn () => firstTimePruneStatement($driver, NAN), 'older_than');
    }

    /** A connection with `fiscalhook_seen`, and an empty table of invoices that is its own. */
    private static function connect(string $driver): PDO
    {
        Manual::run(Manual::snippet('in a migration'), pdo: $pdo = Layer::pdo($driver));
        $pdo->exec('CREATE TEMPORARY TABLE invoices (ref TEXT NOT NULL)');
        return $pdo;
    }

    private static function invoices(PDO $pdo): array
    {
        self::assertFalse($pdo->inTransaction());
        return $pdo->query('SELECT ref FROM invoices ORDER BY ref')->fetchAll(PDO::FETCH_COLUMN);
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use PDO;
use PDOException;

use function Fiscalhook\firstTime;
use function Fiscalhook\firstTimeSchema;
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
    public function testTheManualsSnippetsGoOnAfterAnEventThrows(string $driver): void
    {
        $section = explode('## Exactly-once effects', file_get_contents(__DIR__ . '/../../../docs/php.md'))[1];
        preg_match_all('/```php\n(.*?)```/s', $section, $blocks);
        $asHandler = '$hooks->on("authorized", function ($event) use ($pdo) {' . $blocks[1][1] . '});';

        foreach ([$blocks[1][0], $asHandler] as $snippet) {
            [$pdo, $hooks] = [self::connect($driver), $this->receiver()];
            $GLOBALS['runs'] = 0;
            $insert = 'execute([$event->ref]);';
            eval(str_replace($insert, $insert . '$GLOBALS["runs"]++ || throw new Exception();', $snippet));
            [$first, $second] = [self::delivery(data: ['ref' => 'a']), self::delivery(data: ['ref' => 'b'])];
            self::assertSame(
                ['handler_failed', 'handled', 'handled', 'duplicate'],
                array_map(fn ($sent) => $hooks->handle(...$sent)->outcome, [$first, $second, $first, $first]),
            );
            self::assertSame(['a', 'b'], self::invoices($pdo));
        }
    }

    /** A connection with `fiscalhook_seen`, and an empty table of invoices that is its own. */
    private static function connect(string $driver): PDO
    {
        if ($driver === 'sqlite') {
            $pdo = new PDO('sqlite::memory:');
        } else {
            $url = parse_url(getenv($driver === 'pgsql' ? 'FISCALHOOK_TEST_POSTGRES' : 'FISCALHOOK_TEST_MYSQL'));
            $name = ltrim($url['path'], '/');
            $pdo = new PDO("$driver:host={$url['host']};port={$url['port']};dbname=$name", $url['user'], $url['pass']);
        }
        $pdo->exec(firstTimeSchema($driver));
        $pdo->exec('CREATE TEMPORARY TABLE invoices (ref TEXT NOT NULL)');
        return $pdo;
    }

    private static function invoices(PDO $pdo): array
    {
        self::assertFalse($pdo->inTransaction());
        return $pdo->query('SELECT ref FROM invoices ORDER BY ref')->fetchAll(PDO::FETCH_COLUMN);
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Event;

use function Fiscalhook\firstTimeSchema;

/** The manual's exactly-once snippets, on each database layer and a real database. */
final class LayersTest extends TestCase
{
    private const WAITING = [
        'pgsql' => "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'",
        'mysql' => "information_schema.processlist WHERE db = DATABASE() AND info LIKE 'INSERT INTO fiscalhook_seen%'",
    ];

    public static function layers(): iterable
    {
        foreach (Layer::DRIVERS as $name => $drivers) {
            foreach ($drivers as $driver) {
                yield "$name on $driver" => [$name, $driver];
            }
        }
    }

    public static function races(): iterable
    {
        foreach (self::layers() as $title => $layer) {
            yield "$title, commit" => [...$layer, true];
            yield "$title, rollback" => [...$layer, false];
        }
    }

    /** @dataProvider layers */
    public function testAFailureBeforeOrAfterTheWriteLeavesTheEffectToARetry(string $name, string $driver): void
    {
        $layer = new Layer($name, $driver, self::database($driver));
        $failure = new \RangeException();
        foreach (['before', 'after'] as $when) {
            $event = self::event(data: ['ref' => uniqid()]);
            $attempt = fn () => $layer->handle($event, ...[$when => fn () => throw $failure]);
            self::assertSame([$failure, 0], [self::thrownBy($attempt), self::invoices($driver, $event)]);
            $layer->handle($event);
            $layer->handle($event, before: fn () => self::fail('The effect was repeated'));
            self::assertSame(1, self::invoices($driver, $event));
        }
    }

    /** @dataProvider races */
    public function testOneOfTwoRacingTransactionsWrites(string $name, string $driver, bool $firstCommits): void
    {
        [$database, $event] = [self::database($driver), self::event(data: ['ref' => uniqid()])];
        $race = function () use (&$rival, $name, $driver, $database, $event, $firstCommits): void {
            $rival = new Child(__DIR__ . '/scripts/rival.php', $name, $driver, $database, json_encode($event));
            $rival->waitFor('began');
            // SQLite does not show who waits for it.
            $rival->waitUntil(fn () => $driver === 'sqlite' || self::rows($driver, self::WAITING[$driver]));
            $firstCommits || throw new \RangeException();
        };
        $first = fn () => (new Layer($name, $driver, $database))->handle($event, after: $race);
        $firstCommits ? $first() : self::assertInstanceOf(\RangeException::class, self::thrownBy($first));

        self::assertSame([0, $firstCommits ? 'began' : 'began, wrote'], [$rival->end(), $rival->output()]);
        self::assertSame(1, self::invoices($driver, $event));
    }

    /**
     * @testWith ["Laravel", "mysql"]
     *           ["Doctrine", "mysql"]
     */
    public function testAWorkerGoesOnAfterMysqlDropsItsConnection(string $name, string $driver): void
    {
        $layer = new Layer($name, $driver, self::database($driver));
        $hooks = $this->receiver(store: ':memory:', deferred: true)->on('*', fn ($event) => $layer->handle($event));
        if ($name === 'Doctrine') {
            Manual::run(Manual::snippet('$connection->close()'), hooks: $hooks, connection: $layer->connection);
        }
        $own = $name === 'Doctrine' ? $layer->connection->getNativeConnection() : $layer->connection->getPdo();
        Layer::pdo($driver)->exec('KILL ' . $own->query('SELECT CONNECTION_ID()')->fetchColumn());

        array_map(fn ($ref) => $hooks->handle(...self::delivery(data: ['ref' => $ref])), ['a', 'b', 'c']);
        $first = $hooks->work(untilIdle: true);
        $hooks->advanceClock(60);
        self::assertLessThanOrEqual(1, $first->failed);
        self::assertSame(3, $first->handled + $hooks->work(untilIdle: true)->handled);
    }

    /** A database with the two tables, which all these tests share. */
    private static function database(string $driver): string
    {
        static $made = [];
        if (!isset($made[$driver])) {
            $name = $made[$driver] = $driver === 'sqlite' ? self::storeFile() : uniqid('layers_');
            $driver === 'sqlite' || Layer::pdo($driver)->exec("CREATE DATABASE $name");
            array_map(Layer::pdo($driver, $name)->exec(...), [
                firstTimeSchema($driver),
                'CREATE TABLE invoices (ref TEXT)',
            ]);
        }
        return $made[$driver];
    }

    private static function invoices(string $driver, Event $event): int
    {
        return self::rows($driver, "invoices WHERE ref = '$event->ref'");
    }

    /** Counts on a connection of its own, which sees only what is committed. */
    private static function rows(string $driver, string $from): int
    {
        return Layer::pdo($driver, self::database($driver))->query("SELECT count(*) FROM $from")->fetchColumn();
    }
}

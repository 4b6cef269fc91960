<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Dedup;
use Fiscalhook\Inbox;
use PDO;

use function Fiscalhook\firstTime;
use function Fiscalhook\firstTimeSchema;

final class StoresTest extends TestCase
{
    /** @testWith ["SQLITE"]
     *            ["POSTGRES"]
     *            ["REDIS"]
     */
    public function testAClaimGoesFromAcquiredToDone(string $engine): void
    {
        $dedup = new Dedup(self::store($engine), namespace: uniqid());
        $first = $dedup->claim(self::event(), account: 'shop');
        self::assertSame(['acquired', 'shop'], [$first->status, $first->event->account]);
        self::assertSame('in_progress', $dedup->claim($first->event)->status);
        $first->renew();
        $first->release();
        self::assertFails('lease_lost', $first->complete(...));
        $dedup->claim($first->event)->complete();
        self::assertSame('done', $dedup->claim($first->event)->status);
    }

    /** @testWith ["SQLITE"]
     *            ["POSTGRES"]
     */
    public function testADeadEventIsListedReplayedAndRemoved(string $engine): void
    {
        $inbox = new Inbox(self::store($engine), namespace: uniqid(), maxAttempts: 1);
        $event = self::event(data: ['ref' => "ação'\0"]);
        self::assertSame(['queued', 'duplicate'], [$inbox->put($event), $inbox->put($event)]);
        $inbox->next()->fail(new \RangeException("too far \xff"));
        self::assertNull($inbox->next());

        [$entry] = $inbox->list(state: 'dead', ref: $event->ref);
        self::assertSame($event->body, $entry->event->body);
        self::assertStringContainsString('too far', $entry->lastError);
        self::assertInstanceOf(\DateTimeImmutable::class, $entry->receivedAt);
        self::assertSame([], $inbox->list(after: $entry->position));

        self::assertTrue($inbox->replay($entry->event));
        self::assertSame(1, $inbox->counts()['waiting']);
        self::assertIsFloat($inbox->counts()['oldestWaitingAge']);
        self::assertSame([true, false], [$inbox->remove($event), $inbox->remove($event)]);
    }

    /** @testWith ["sqlite", "SQLITE"]
     *            ["pgsql", "POSTGRES"]
     *            ["mysql", "MYSQL"]
     */
    public function testWorkIsDoneOnceForEachScopeAndAgainAfterARollback(string $driver, string $engine): void
    {
        $pdo = self::connect($driver, self::store($engine));
        $pdo->exec(firstTimeSchema($driver));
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
        $this->expectException(\PDOException::class);
        firstTime($pdo, self::event(), 'invoice');
    }

    private static function store(string $engine): string
    {
        return $engine === 'SQLITE' ? self::storeFile() : getenv("FISCALHOOK_TEST_$engine");
    }

    private static function connect(string $driver, string $store): PDO
    {
        if ($driver === 'sqlite') {
            return new PDO("sqlite:$store");
        }
        $url = parse_url($store);
        $name = ltrim($url['path'], '/');
        return new PDO("$driver:host={$url['host']};port={$url['port']};dbname=$name", $url['user'], $url['pass']);
    }
}

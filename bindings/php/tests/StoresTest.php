<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Dedup;
use Fiscalhook\Inbox;

final class StoresTest extends TestCase
{
    /** @testWith ["SQLITE"]
     *            ["POSTGRES"]
     *            ["MYSQL"]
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
     *            ["MYSQL"]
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

    private static function store(string $engine): string
    {
        return $engine === 'SQLITE' ? self::storeFile() : getenv("FISCALHOOK_TEST_$engine");
    }
}

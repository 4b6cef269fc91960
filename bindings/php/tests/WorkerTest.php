<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Event;
use Fiscalhook\Receiver;
use Fiscalhook\RetryLaterException;
use Fiscalhook\Summary;

use function Fiscalhook\work;

final class WorkerTest extends TestCase
{
    /**
     * @testWith ["POSTGRES"]
     *           ["MYSQL"]
     */
    public function testAnotherReceiverOnTheStoreHandlesWhatOneQueued(string $server): void
    {
        $options = ['store' => getenv("FISCALHOOK_TEST_$server"), 'namespace' => uniqid(), 'maxAttempts' => 1];
        $handler = fn (Event $event) => 1 / (int) $event->ref;
        self::queue($this->deferred(...$options)->on('*', $handler), '1', '0', '2');

        $worker = $this->deferred(...$options)->on('*', $handler);
        self::assertSummary([2, 1, 1], $worker->work(untilIdle: true));
        self::assertSummary([0, 0, 0], $worker->work(untilIdle: true));
    }

    public function testAFailingEventIsTriedAgainUntilItIsDead(): void
    {
        $hooks = $this->deferred(maxAttempts: 2)->on('*', fn ($event) => throw new \RangeException("$event->attempt"));
        self::queue($hooks, 'a')->observe($seen = new Observer());

        self::assertSummary([0, 1, 0], $hooks->work(untilIdle: true));
        self::assertSummary([0, 0, 0], $hooks->work(untilIdle: true));
        $hooks->advanceClock(60);
        self::assertSummary([0, 1, 1], $hooks->work(untilIdle: true));

        self::assertSame([[1, 2], [false, true]], [$seen->column('attempt'), $seen->column('dead')]);
        self::assertSame(['1', '2'], array_map(fn ($error) => $error->getMessage(), $seen->column('error')));
        $contexts = array_column($this->log->recordsByLevel['error'], 'context');
        self::assertSame($seen->column('error'), array_column($contexts, 'exception'));
    }

    public function testTheManualsWorkerPutsAnEventOffUntilItsOrderExists(): void
    {
        [$hooks, $orders] = [$this->deferred(), new \ArrayObject()];
        $snippet = str_replace('maxSeconds: 50', 'untilIdle: true', Manual::snippet('RetryLaterException'));
        $this->expectOutputString(
            "0 handled, 0 failed, 0 dead\nemissornfe queued, attempt \n"
            . "emissornfe retry_later, attempt 1\nemissornfe handled, attempt 1\n",
        );
        Manual::run($snippet, hooks: $hooks, orders: $orders);
        self::assertSummary([0, 0, 0], self::queue($hooks, 'a')->work(untilIdle: true));

        $orders['a'] = new \stdClass();
        $hooks->advanceClock(2);
        self::assertSummary([1, 0, 0], $hooks->work(untilIdle: true));
        self::assertSame([true, false], [$orders['a']->invoiced, $this->log->hasErrorRecords()]);
    }

    public function testAnEventThatIsPutOffForADayIsDead(): void
    {
        $hooks = self::queue($this->deferred()->on('*', fn () => throw new RetryLaterException(0.5)), 'a');
        self::assertSummary([0, 0, 0], $hooks->work(untilIdle: true));
        $hooks->advanceClock(86_401);
        self::assertSummary([0, 0, 1], $hooks->work(untilIdle: true));
    }

    public function testStopLetsTheEventInHandFinishAndTakesNoOther(): void
    {
        $hooks = $this->deferred()->on('*', function () use (&$stop): void {
            $stop = true;
        });
        self::assertSummary([1, 0, 0], self::queue($hooks, 'a', 'b', 'c')->work(stop: function () use (&$stop) {
            return $stop;
        }));
        self::assertSummary([2, 0, 0], $hooks->work(untilIdle: true));
    }

    public function testAStopThatThrowsLosesNoEvent(): void
    {
        $this->iniSet('error_log', self::storeFile());
        foreach (range(1, 6) as $failingCall) {
            $hooks = self::queue($this->deferred()->on('*', function (Event $event) use (&$ran): void {
                $ran[] = $event->ref;
            }), 'a', 'b');
            [$ran, $calls] = [[], 0];
            // Only the class is kept, since the exception's trace holds the worker.
            $thrown = self::thrownBy(fn () => $hooks->work(stop: function () use (&$calls, $failingCall) {
                return ++$calls === $failingCall ? throw new \RangeException() : false;
            }))::class;
            $hooks->advanceClock(1);
            $hooks->work(untilIdle: true);
            self::assertEqualsCanonicalizing([\RangeException::class, 'a', 'b'], [$thrown, ...$ran]);
        }
    }

    public function testMaxSecondsEndsAnIdleWorkerAndTakesNoEventAfterwards(): void
    {
        $hooks = self::queue($this->deferred()->on('*', fn () => null), 'a');
        self::assertSummary([0, 0, 0], $hooks->work(maxSeconds: 0));
        self::assertSummary([1, 0, 0], $hooks->work(maxSeconds: 0.5));
    }

    public function testReceiversShareOneLoopAndKeepTheirOwnHandlersAndObservers(): void
    {
        $good = self::queue($this->deferred()->on('*', fn () => null), 'a', 'b')->observe($first = new Observer());
        $bad = self::queue($this->deferred()->on('*', fn () => throw new \Error()), 'c');
        $bad->observe($second = new Observer());
        self::assertSummary([2, 1, 0], work(['any' => $good, 'keys' => $bad], untilIdle: true));
        self::assertSame(['handled', 'handled'], $first->column('outcome'));
        self::assertSame(['handler_failed'], $second->column('outcome'));
    }

    public function testOneAccountsBacklogDoesNotHoldUpAnother(): void
    {
        $hooks = $this->deferred(secrets: fn () => self::SECRET)->on('*', fn () => null);
        foreach ([...array_fill(0, 60, 'busy'), 'quiet'] as $number => $shop) {
            $hooks->handle(...self::delivery(data: ['ref' => "p-$number"]), account: $shop);
        }
        self::assertSummary([61, 0, 0], $hooks->observe($seen = new Observer())->work(untilIdle: true));
        self::assertContains('quiet', array_slice($seen->column('account'), 0, 2));
    }

    public function testWrongArgumentsAreRefused(): void
    {
        $hooks = $this->deferred()->on('*', fn () => null);
        foreach (
            [
                'at least one' => fn () => work([]),
                'Receiver objects' => fn () => work([$hooks, 'other']),
                'max_seconds' => fn () => $hooks->work(maxSeconds: -1),
                'delay' => fn () => new RetryLaterException(NAN),
                'seconds' => fn () => $hooks->advanceClock(-1),
                ':memory:' => fn () => $this->receiver()->advanceClock(1),
            ] as $mentions => $action
        ) {
            self::assertFails('invalid_config', $action, $mentions);
        }
    }

    private function deferred(mixed ...$options): Receiver
    {
        return $this->receiver(...$options + ['store' => ':memory:', 'deferred' => true]);
    }

    private static function queue(Receiver $hooks, string ...$refs): Receiver
    {
        foreach ($refs as $ref) {
            self::assertSame('queued', $hooks->handle(...self::delivery(data: ['ref' => $ref]))->outcome);
        }
        return $hooks;
    }

    private static function assertSummary(array $expected, Summary $summary): void
    {
        self::assertSame($expected, [$summary->handled, $summary->failed, $summary->dead]);
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Inbox;

/** A worker in another process, with two events. Its handler holds the first until `release`. */
final class SignalsTest extends TestCase
{
    private string $store;

    /**
     * @testWith ["SIGTERM", "sync"]
     *           ["SIGINT", "sync"]
     *           ["SIGTERM", "async"]
     */
    public function testASignalIsLoggedAndTheEventInHandFinishes(string $signal, string $dispatch): void
    {
        $worker = $this->start($dispatch);
        $worker->signal(constant($signal));
        $this->release();
        self::assertSame(0, $worker->end());
        self::assertStringContainsString("the worker got $signal", $worker->output());
        self::assertStringEndsWith('{"handled":1,"failed":0,"dead":0}' . "\n", $worker->output());
        self::assertSame(['done', 'waiting'], $this->states());
    }

    /**
     * @testWith ["sync"]
     *           ["async"]
     */
    public function testAnEarlierHandlerIsCalledAndItsExitCutsNothingShort(string $dispatch): void
    {
        $worker = $this->start('earlier', $dispatch);
        $worker->signal(SIGTERM);
        $this->release();
        self::assertSame(0, $worker->end());
        self::assertStringEndsWith('the earlier handler got ' . SIGTERM . "\n", $worker->output());
        self::assertSame(['done', 'waiting'], $this->states());
    }

    public function testAHungHandlerIsLoggedAtItsLeasesEndAndASecondSignalEndsTheProcess(): void
    {
        $worker = $this->start('short');
        // Two of one kind could reach the process as one.
        $worker->signal(SIGINT);
        $worker->waitFor('still running at the end of its 1 s lease');
        $worker->signal(SIGTERM);
        self::assertSame(-SIGTERM, $worker->end());
        self::assertSame(1, substr_count($worker->output(), 'fiscalhook error: a handler of'));
        self::assertNotContains('done', $this->states());
    }

    public function testSignalsFalseLeavesThemAlone(): void
    {
        $worker = $this->start('deaf');
        $worker->signal(SIGTERM);
        self::assertSame([-SIGTERM, "started\n"], [$worker->end(), $worker->output()]);
    }

    public function testAHandlersChildEndsAtItsFirstSignalAndTheWorkerGoesOn(): void
    {
        $worker = $this->start('fork');
        $this->release();
        $worker->waitUntil(fn () => $this->states() === ['done', 'done']);
        $worker->signal(SIGTERM);
        self::assertSame([0, 2], [$worker->end(), substr_count($worker->output(), 'the child got ' . SIGTERM)]);
    }

    public function testAHandlerThatExitsGivesItsEventBack(): void
    {
        $worker = $this->start('exit');
        self::assertSame([3, ['waiting', 'waiting']], [$worker->end(), $this->states()]);
        self::assertStringContainsString('the script ended in it', $worker->output());
    }

    public function testTheEarlierHandlersAreBackAfterwards(): void
    {
        pcntl_signal(SIGTERM, $earlier = fn () => self::fail('No signal came'));
        $this->receiver(deferred: true)->on('*', fn () => null)->work(untilIdle: true);
        $handlers = array_map(pcntl_signal_get_handler(...), [SIGTERM, SIGINT]);
        pcntl_signal(SIGTERM, SIG_DFL);
        self::assertSame([$earlier, SIG_DFL], $handlers);
    }

    private function start(string ...$words): Child
    {
        $inbox = new Inbox($this->store = self::storeFile());
        array_map(fn ($ref) => $inbox->put(self::event(data: ['ref' => $ref])), ['a', 'b']);
        $worker = new Child('-n', __DIR__ . '/scripts/worker.php', $this->store, ...$words);
        $worker->waitFor('started');
        return $worker;
    }

    private function release(): void
    {
        touch("$this->store.go");
    }

    private function states(): array
    {
        $states = array_column((new Inbox($this->store))->list(), 'state');
        sort($states);
        return $states;
    }
}

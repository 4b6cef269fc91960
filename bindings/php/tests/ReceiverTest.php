<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Inbox;

final class ReceiverTest extends TestCase
{
    public function testAFailureIsLoggedOnOneLineAndLeavesTheEventUndone(): void
    {
        $calls = 0;
        $hooks = $this->receiver()->on('authorized', function () use (&$calls) {
            $calls++ || throw new \Error("first\nFORGED");
        });
        $sent = self::delivery();
        self::assertSame(500, $hooks->handle(...$sent)->status);
        self::assertMatchesRegularExpression('/^a handler failed .*first.*ReceiverTest\.php:\d+.*$/', $this->logged());
        self::assertSame(
            [200, 'handled', ['Content-Type' => 'application/json'], '{"outcome":"handled"}'],
            array_values((array) $hooks->handle(...$sent)),
        );
    }

    public function testAParsedBodyIsAReplyThatNamesTheFix(): void
    {
        self::assertSame('body_not_raw', $this->receiver()->handle(['id' => 'evt'], self::delivery()[1])->outcome);
        self::assertStringContainsString('ahead of any parser', $this->logged());
    }

    public function testSecretsByAccount(): void
    {
        $hooks = $this->receiver(fn ($account) => match ($account) {
            'a' => self::SECRET,
            'b' => ['whsec_other', false],
            'c' => null,
        })->on('*', fn ($event) => self::assertSame('a', $event->account));
        self::assertSame(
            ['handled', 'signature_mismatch', 'unknown_account', 'handler_failed'],
            array_map(fn ($name) => $hooks->handle(...self::delivery(), account: $name)->outcome, range('a', 'd')),
        );
    }

    public function testAWrongSetupIsRefused(): void
    {
        foreach (
            [
                'store' => fn () => $this->receiver(store: false),
                'environment' => fn () => $this->receiver(environment: false),
                'secret' => fn () => $this->receiver(false),
                'memory' => fn () => $this->receiver(store: ':memory:', deferred: true),
                'authorized' => fn () => $this->receiver()->on('authorised', fn () => null),
                'yield' => fn () => $this->receiver()->on('*', fn () => yield),
                'fixed secrets' => fn () => $this->receiver()->handle(...self::delivery(), account: 'a'),
                'handler' => fn () => $this->receiver()->work(),
            ] as $mentions => $action
        ) {
            self::assertFails('invalid_config', $action, $mentions);
        }
    }

    public function testNoDumpOrTraceShowsASecretOrAPassword(): void
    {
        $store = 'postgres://user:hunter2@127.0.0.1/shop';
        $shown = print_r($this->receiver(store: $store), true) . print_r(new Inbox($store), true)
            . self::thrownBy(fn () => new \Fiscalhook\Receiver('emitza', self::SECRET, $store, 'nowhere'));
        self::assertDoesNotMatchRegularExpression('/hunter2|' . self::SECRET . '/', $shown);
    }
}

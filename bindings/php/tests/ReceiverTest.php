<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Inbox;
use Fiscalhook\RetryLaterException;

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

    public function testARefusalNamesItsProviderAndAccount(): void
    {
        $hooks = $this->receiver(fn ($shop) => $shop === 'shop-7' ? 'whsec_wrong' : self::SECRET)->on('*', fn () => 0);
        foreach (range(1, 200) as $number) {
            $hooks->handle(...self::delivery(), account: "shop-$number");
        }
        self::assertMatchesRegularExpression('/^refused .*\[emissornfe account="?shop-7"?]$/', $this->logged());
    }

    public function testTheLoggerAndTheObserverGetTheExceptionItself(): void
    {
        $thrown = new \RangeException('outer', previous: new \LogicException('cause'));
        $hooks = $this->receiver()->on('*', fn () => throw $thrown)->observe($seen = new Observer());
        $hooks->handle(...self::delivery());
        self::assertSame($thrown, $seen->all[0]->error);
        self::assertSame([['exception' => $thrown]], array_column($this->log->records, 'context'));
    }

    public function testAnObserverSeesEveryDeliveryEvenAfterOneThatThrows(): void
    {
        $hooks = $this->receiver(fn () => self::SECRET)->on('*', fn () => null);
        $hooks->observe(fn () => throw new \Error('no metrics'))->observe($seen = new Observer());
        [$body, $headers] = self::delivery(id: 'a');
        $statuses = array_map(fn ($sent) => $hooks->handle($sent, $headers, 'shop')->status, [$body, $body, "$body "]);

        self::assertSame([200, 200, 401], $statuses);
        self::assertSame(['handled', 'duplicate', 'signature_mismatch'], $seen->column('outcome'));
        self::assertSame(['a', 'a'], array_column(array_filter($seen->column('event')), 'id'));
        [$first, , $refused] = $seen->all;
        self::assertSame(['emissornfe', 'shop', null], [$first->provider, $first->account, $first->attempt]);
        self::assertSame([null, false, true], [$first->error, $first->dead, $first->seconds > 0]);
        self::assertSame('signature_mismatch', $refused->error->getErrorCode());
        self::assertSame(3, substr_count($this->logged(), 'an observer failed: "Error: no metrics"'));
    }

    public function testRetryLaterInlineIsA503AndNoError(): void
    {
        $reply = $this->receiver()->on('*', fn () => throw new RetryLaterException(2))->handle(...self::delivery());
        self::assertSame([503, 'retry_later'], [$reply->status, $reply->outcome]);
        self::assertSame(['info'], array_column($this->log->records, 'level'));
    }

    public function testAWrongSetupIsRefused(): void
    {
        foreach (
            [
                'store' => fn () => $this->receiver(store: false),
                'environment' => fn () => $this->receiver(environment: false),
                'secret' => fn () => $this->receiver(false),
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

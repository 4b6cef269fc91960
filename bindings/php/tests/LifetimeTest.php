<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Dedup;
use Fiscalhook\Inbox;

/** Under Octane or RoadRunner, as in this process, the request never ends. */
final class LifetimeTest extends TestCase
{
    public function testADroppedClaimIsReleasedWithItsLastCopy(): void
    {
        [$dedup, $event] = [new Dedup(self::storeFile()), self::event()];
        $claim = $dedup->claim($event);
        $copy = clone $claim;
        unset($claim);
        self::assertSame('in_progress', $dedup->claim($event)->status);
        unset($copy);
        self::assertSame('acquired', $dedup->claim($event)->status);
    }

    public function testAnExceptionReleasesTheClaimThatItUnwinds(): void
    {
        $inbox = new Inbox(self::storeFile());
        $inbox->put(self::event());
        $error = self::thrownBy(function () use ($inbox): void {
            $claim = $inbox->next();
            throw new \RangeException($claim->status);
        });
        self::assertSame('acquired', $error->getMessage());
        self::assertSame([1, 0], [$inbox->counts()['waiting'], $inbox->counts()['held']]);
    }

    public function testADeliveryDroppedInItsHandlerIsReleased(): void
    {
        $runs = 0;
        $hooks = $this->receiver()->on('*', function () use (&$runs): void {
            $runs++ || \Fiber::suspend();
        });
        $sent = self::delivery();
        $this->iniSet('error_log', $log = self::storeFile());
        $fiber = new \Fiber(fn () => $hooks->handle(...$sent));
        $fiber->start();
        unset($fiber);
        self::assertSame('handled', $hooks->handle(...$sent)->outcome);
        self::assertStringContainsString('fiscalhook error: a handler failed', file_get_contents($log));
    }

    public function testAForkedChildLeavesItsParentsClaimAlone(): void
    {
        $script = <<<'PHP'
            $delivery = Fiscalhook\Testing::delivery('emitza', 'nfe.authorized', 'secret');
            $event = (new Fiscalhook\Verifier('emitza', 'secret'))->verify(...$delivery);
            $dedup = new Fiscalhook\Dedup($argv[1]);
            $claim = $dedup->claim($event);
            if (pcntl_fork() === 0) {
                unset($claim);
                exit;
            }
            pcntl_wait($status);
            echo $status, ' ', $dedup->claim($event)->status;
            $claim->complete();
            PHP;
        self::assertSame([0, '0 in_progress'], self::php('-r', $script, self::storeFile()));
    }

    /**
     * `make test-php` also runs these under Valgrind, which finds what a skipped destructor leaks.
     *
     * @testWith ["memory", "Allowed memory size of 2097152 bytes"]
     *           ["large", "Allowed memory size of 2097152 bytes"]
     *           ["data", "Allowed memory size of 2097152 bytes"]
     *           ["callback", "Allowed memory size of 2097152 bytes"]
     *           ["destructor", "Allowed memory size of 2097152 bytes"]
     *           ["time", "Maximum execution time"]
     */
    public function testAFatalErrorInsideTheExtensionStillEndsTheScript(string $crash, string $message): void
    {
        [$status, $output] = self::php(__DIR__ . '/scripts/crash.php', $crash);
        self::assertSame([255, 1], [$status, substr_count($output, 'Fatal error')], $output);
        self::assertStringContainsString($message, $output);
        self::assertStringEndsWith('afterwards: x', $output);
    }

    /** Runs another PHP with only this extension, and gives its exit status and its output. */
    private static function php(string ...$arguments): array
    {
        $child = new Child('-n', ...$arguments);
        return [$child->end(), rtrim($child->output())];
    }
}

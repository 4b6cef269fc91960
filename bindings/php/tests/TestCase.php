<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Event;
use Fiscalhook\FiscalhookException;
use Fiscalhook\Receiver;
use Fiscalhook\Testing;
use Fiscalhook\Verifier;
use Psr\Log\Test\TestLogger;

use function Fiscalhook\sign;

abstract class TestCase extends \PHPUnit\Framework\TestCase
{
    protected const SECRET = 'whsec_never_shown';
    protected const NOW = 1700000000;

    protected TestLogger $log;

    /** The path of a store that does not exist yet. */
    protected static function storeFile(): string
    {
        $path = sys_get_temp_dir() . '/' . uniqid('fiscalhook-', true);
        register_shutdown_function(fn () => array_map(unlink(...), glob("$path*")));
        return $path;
    }

    /** A receiver on a store of its own, which logs to `$this->log`. */
    protected function receiver(mixed $secrets = self::SECRET, mixed ...$options): Receiver
    {
        $options += ['store' => self::storeFile(), 'environment' => 'any', 'logger' => $this->log = new TestLogger()];
        return new Receiver('emissornfe', $secrets, ...$options);
    }

    protected function logged(): string
    {
        return implode("\n", array_column($this->log->records, 'message'));
    }

    /** The body and the headers of an authorized note, signed now. */
    protected static function delivery(mixed ...$options): array
    {
        return array_values(Testing::delivery('emissornfe', 'nfe.autorizada', self::SECRET, ...$options));
    }

    protected static function verifier(): Verifier
    {
        return new Verifier('emissornfe', self::SECRET);
    }

    /** An authorized note, made with the options of Testing::delivery. */
    protected static function event(mixed ...$options): Event
    {
        $delivery = Testing::delivery('emissornfe', 'nfe.autorizada', self::SECRET, ...$options, now: self::NOW);
        return self::verifier()->verify(...$delivery, now: self::NOW);
    }

    protected static function eventWithData(string $json): Event
    {
        $body = '{"id":"1","evento":"nfe.autorizada","dados":' . $json . '}';
        return self::verifier()->verify($body, sign(self::SECRET, $body));
    }

    protected static function thrownBy(callable $action): \Throwable
    {
        try {
            $action();
        } catch (\Throwable $thrown) {
            return $thrown;
        }
        self::fail('Nothing was thrown');
    }

    protected static function assertFails(string $code, callable $action, string $mentions = ''): void
    {
        $error = self::thrownBy($action);
        self::assertInstanceOf(FiscalhookException::class, $error, (string) $error);
        self::assertSame($code, $error->getErrorCode(), $error->getMessage());
        self::assertStringContainsString($mentions, $error->getMessage());
    }
}

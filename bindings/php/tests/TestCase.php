<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Event;
use Fiscalhook\FiscalhookException;
use Fiscalhook\Testing;
use Fiscalhook\Verifier;

use function Fiscalhook\sign;

abstract class TestCase extends \PHPUnit\Framework\TestCase
{
    protected const SECRET = 'whsec_never_shown';
    protected const NOW = 1700000000;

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

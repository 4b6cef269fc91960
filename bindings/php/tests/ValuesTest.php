<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Carbon\Carbon;
use Fiscalhook\ConfigException;
use Fiscalhook\Event;
use Fiscalhook\RetryLaterException;
use Fiscalhook\Verifier;
use Monolog\Formatter\JsonFormatter;
use Monolog\Formatter\LineFormatter;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Transport\Serialization\PhpSerializer;
use Symfony\Component\VarDumper\Cloner\VarCloner;
use Symfony\Component\VarDumper\Dumper\CliDumper;

/** Events and exceptions in the tools of a PHP application. tests/deployments has Laravel's queue. */
final class ValuesTest extends TestCase
{
    public static function writers(): iterable
    {
        $record = fn ($value) => ['message' => '', 'context' => ['value' => $value], 'extra' => []];
        yield 'print_r' => [fn ($value) => print_r($value, true)];
        yield 'var_dump' => [fn ($value) => [ob_start(), var_dump($value), ob_get_clean()][2]];
        yield 'json_encode' => [json_encode(...)];
        yield 'serialize' => [serialize(...)];
        yield 'VarDumper' => [fn ($value) => (new CliDumper())->dump((new VarCloner())->cloneVar($value), true)];
        yield 'Monolog lines' => [fn ($value) => (new LineFormatter())->format($record($value))];
        yield 'Monolog JSON' => [fn ($value) => (new JsonFormatter())->format($record($value))];
    }

    /** @dataProvider writers */
    public function testAValueShowsItsFieldsAndNoSecret(callable $write): void
    {
        $event = self::event(data: ['ref' => 'PED-7']);
        self::assertStringContainsString('PED-7', $write($event));
        self::assertStringContainsString('PED-7', $write(clone $event->note));

        $error = self::withOwnFramesOnly(self::thrownBy(fn () => new Verifier('nobody', self::SECRET)));
        self::assertStringContainsString('provider', $write($error));
        self::assertStringNotContainsString(self::SECRET, $write($error));
    }

    public function testAnEventCrossesMessengerWithItsAttemptAndAccount(): void
    {
        $values = self::event(data: ['ref' => "a\\'ç\0"])->jsonSerialize();
        $event = Event::fromTrusted(['attempt' => 2, 'account' => 'shop'] + $values);
        $serializer = new PhpSerializer();
        $copy = $serializer->decode($serializer->encode(new Envelope($event)))->getMessage();
        self::assertSame([true, 2, 'shop'], [$copy == $event, $copy->attempt, $copy->account]);
    }

    public function testAnExceptionIsSerializedThoughItsTraceHoldsAHiddenArgument(): void
    {
        $error = self::thrownBy(fn () => self::verifier()->verify('{}', []));
        $copy = unserialize(serialize($error));
        $fields = fn ($it) => [$it::class, $it->jsonSerialize(), $it->getFile(), $it->getLine()];
        self::assertSame($fields($error), $fields($copy));
        self::assertSame(array_column($error->getTrace(), 'line'), array_column($copy->getTrace(), 'line'));
        self::assertSame([], array_column($copy->getTrace(), 'args'));
        self::assertSame(
            ['message' => $error->getMessage(), 'errorCode' => 'missing_signature', 'httpStatus' => 401],
            json_decode(json_encode($error), true),
        );
    }

    public function testAnExceptionOfYourOwnKeepsItsCauseAndItsProperties(): void
    {
        $copy = unserialize(serialize(new ConfigException('outer', 7, new RetryLaterException(2.5))));
        self::assertSame([7, 'invalid_config'], [$copy->getCode(), $copy->getErrorCode()]);
        self::assertSame([2.5, 'retry in 2.5 s'], [$copy->getPrevious()->seconds, $copy->getPrevious()->getMessage()]);

        $subclass = new class extends ConfigException {
            public int $unset;
            public string $shop = 'a';
        };
        self::assertSame(['shop' => 'a'], array_intersect_key($subclass->__serialize(), ['shop' => 1, 'unset' => 1]));
    }

    public function testAFakedApplicationClockRefusesNoDeliveryAndNowMovesTheTime(): void
    {
        $hooks = $this->receiver()->on('*', fn () => null);
        $outcome = Carbon::withTestNow('2001-01-01', fn () => $hooks->handle(...self::delivery())->outcome);
        self::assertSame('handled', $outcome);
        self::assertSame('timestamp_too_old', $hooks->handle(...self::delivery(), now: time() + 3600)->outcome);
    }

    /** Dumping PHPUnit's own frames would print the whole suite. */
    private static function withOwnFramesOnly(\Exception $error): \Exception
    {
        (new \ReflectionProperty(\Exception::class, 'trace'))->setValue($error, [$error->getTrace()[0]]);
        return $error;
    }
}

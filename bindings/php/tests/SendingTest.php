<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\RetrySchedule;

final class SendingTest extends TestCase
{
    public function testADeliveryTakesATimeInThreeForms(): void
    {
        $text = '2023-11-14T19:13:15-03:00';
        foreach ([$text, new \DateTime($text), new \DateTimeImmutable($text), 1699999995] as $time) {
            self::assertSame(1699999995, self::event(createdAt: $time)->createdAt->getTimestamp());
        }
    }

    public function testADeliveryTakesDataAsAnArrayOrAnObject(): void
    {
        self::assertSame('9.90', self::event(data: ['valor_total' => 9.9])->note->total);
        self::assertSame('pedido/ç', self::event(data: (object) ['ref' => 'pedido/ç'])->ref);
        self::assertSame('115.00', self::event(data: [])->note->total);
    }

    public function testAWrongArgumentIsNamed(): void
    {
        foreach ([[1, 2], '{}', ['ref' => "\xff"], ['valor_total' => NAN]] as $data) {
            self::assertFails('invalid_config', fn () => self::event(data: $data), 'data');
        }
        foreach (['yesterday', true, new \stdClass(), new \DateTime('1969-01-01')] as $time) {
            self::assertFails('invalid_config', fn () => self::event(createdAt: $time), 'created_at');
        }
        self::assertFails('invalid_config', fn () => self::event(id: 1), 'id');
        foreach (['1', 1.5, -1, null] as $attempt) {
            self::assertFails('invalid_config', fn () => (new RetrySchedule('emitza'))->delayAfter($attempt));
        }
    }
}

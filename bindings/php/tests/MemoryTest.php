<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Cnpj;
use Fiscalhook\Event;

final class MemoryTest extends TestCase
{
    public function testRepeatedUseHoldsNoMemory(): void
    {
        $use = static function (): void {
            $event = self::event(data: ['ref' => 'p-1', 'empty' => new \stdClass()], createdAt: new \DateTime());
            print_r([unserialize(serialize($event)), Cnpj::parse($event->issuerCnpj)], true);
            Event::fromTrusted((clone $event)->jsonSerialize());
            self::thrownBy(fn () => self::verifier()->verify('', new \ArrayObject(['a' => 'b'])))->getErrorCode();
        };
        $after = static function (int $rounds) use ($use): int {
            for ($round = 0; $round < $rounds; $round++) {
                $use();
            }
            return memory_get_usage();
        };
        self::assertSame($after(10), $after(500));
    }

    public function testACycleThroughAnEventIsCollected(): void
    {
        $event = self::event();
        @$event->signedAt->owner = $event;
        $weak = \WeakReference::create($event);
        unset($event);
        gc_collect_cycles();
        self::assertNull($weak->get());
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Event;
use Fiscalhook\Note;

final class EventTest extends TestCase
{
    public function testIssetAndCoalescingSeePropertiesNotYetRead(): void
    {
        self::assertTrue(isset(self::event()->note->accessKey));
        self::assertFalse(isset(self::event()->account));
        self::assertFalse(isset(self::event()->other));
        self::assertTrue(empty(self::event()->stale));
        self::assertSame('p-1', self::event(data: ['ref' => 'p-1'])->data['ref'] ?? 'none');
        self::assertSame('none', self::event()->note->companyId ?? 'none');
        self::assertSame(['a'], array_column([self::event(id: 'a')], 'id'));
    }

    public function testNothingChangesAnEvent(): void
    {
        $changes = [
            fn ($event) => $event->id = 'other',
            fn ($event) => $event->id .= 'other',
            fn ($event) => $event->version++,
            fn ($event) => $event->data['ref'] = 'other',
            fn ($event) => $event->note->total = '0.00',
            fn ($event) => $event->other = 1,
            fn ($event) => $event->other[] = 1,
            fn ($event) => sort($event->data),
            fn ($event) => (new \ReflectionProperty($event, 'id'))->setValue($event, 'other'),
            function ($event) {
                unset($event->id);
            },
        ];
        foreach ($changes as $change) {
            $event = self::event(id: 'a');
            $message = self::thrownBy(fn () => $change($event))->getMessage();
            self::assertMatchesRegularExpression('/readonly property|dynamic property/', $message);
            self::assertTrue($event == self::event(id: 'a'));
        }
    }

    public function testTimesAreInUtc(): void
    {
        $event = self::event(createdAt: '2026-10-04T15:50:12-03:00');
        self::assertSame('2026-10-04 18:50:12 UTC', $event->createdAt->format('Y-m-d H:i:s e'));
        self::assertSame(self::NOW, $event->signedAt->getTimestamp());
    }

    public function testDataIsWhatJsonDecodeGives(): void
    {
        $json = '{"z":1,"a":{},"7":[1.0,1e999,12345678901234567890],"":null,"\u0000":"ç","z":2}';
        self::assertSame(json_decode($json, true), self::eventWithData($json)->data);
    }

    public function testReadingDataKeepsTheCallersJsonError(): void
    {
        json_decode('{');
        self::eventWithData('{}')->data;
        self::assertSame(JSON_ERROR_SYNTAX, json_last_error());
    }

    public function testDumpsAndLoopsShowEveryProperty(): void
    {
        self::assertCount(18, get_object_vars(self::event()));
        self::assertCount(19, (array) self::event()->note);
        $event = self::event(id: 'a');
        $event->kind;
        foreach ($event as $name => $value) {
            $seen[$name] = $value;
        }
        self::assertSame('a', $seen['id']);
        $this->expectOutputRegex('/\["total"\]=>\s+string\(6\) "115.00"/');
        var_dump(self::event());
    }

    public function testConvertsToJsonUnderThePropertyNames(): void
    {
        $event = self::event(createdAt: 1.5);
        $values = json_decode(json_encode($event), true);
        self::assertSame(array_keys(get_object_vars($event)), array_keys($values));
        self::assertSame($event->note->accessKey, $values['note']['accessKey']);
        self::assertSame(json_decode(json_encode($event->note), true), $values['note']);
        self::assertSame('2023-11-14T22:13:20.000Z', $values['signedAt']);
    }

    public function testJsonKeepsTheShapeOfData(): void
    {
        $json = '{"\u0000":1,"5":2,"a":{},"b":[],"c":{"0":1.5},"d\u0000":"\u0000"}';
        self::assertSame($json, json_encode(self::eventWithData($json)->jsonSerialize()['data']));
    }

    public function testCrossesAQueueWhole(): void
    {
        $event = Event::fromTrusted(['stale' => true, 'account' => 'shop'] + self::event()->jsonSerialize());
        self::assertSame([true, 'shop'], [$event->stale, $event->account]);
        self::assertTrue($event == unserialize(serialize($event)));
        self::assertTrue($event == Event::fromTrusted(json_decode(json_encode($event), true)));
        self::assertTrue($event == clone $event);
        self::assertTrue($event->note == unserialize(serialize($event->note)));
        self::assertFalse(self::event(id: 'a') == self::event(id: 'b'));
    }

    public function testTakesTheValuesOfOtherLanguages(): void
    {
        $event = self::event();
        $values = ['provider' => 'emissornfe', 'body' => $event->body, 'signed_at' => '2023-11-14T22:13:20.000Z'];
        self::assertTrue($event == Event::fromTrusted($values));
        foreach ([null, 'text', [], ['stale' => 1] + $values, ['body' => "\xff"] + $values] as $wrong) {
            self::assertFails('invalid_config', fn () => Event::fromTrusted($wrong));
        }
    }

    public function testCannotBeMadeOutOfNothing(): void
    {
        foreach ([Event::class, Note::class] as $class) {
            self::assertStringContainsString('private', self::thrownBy(fn () => new $class())->getMessage());
            $reflected = self::thrownBy((new \ReflectionClass($class))->newInstanceWithoutConstructor(...));
            self::assertInstanceOf(\ReflectionException::class, $reflected);

            $serialized = sprintf(':%d:"%s":0:{}', strlen($class), $class);
            self::assertFails('invalid_config', fn () => unserialize("O$serialized"));

            // PHP's old format skips __unserialize, with only a warning.
            $empty = @unserialize("C$serialized");
            $uses = [fn () => $empty->id, fn () => isset($empty->id), fn () => $empty->id = 'a'];
            foreach ([...$uses, fn () => (array) clone $empty, fn () => json_encode($empty)] as $use) {
                self::assertFails('invalid_config', $use);
            }
        }
    }
}

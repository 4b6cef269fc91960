<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\ConfigException;
use Fiscalhook\Event;
use Fiscalhook\Inbox;
use Fiscalhook\Receiver;

/** Histories and queries, as PHP sees them. The vectors have their rules. */
final class HistoryTest extends TestCase
{
    private const NOTE = ['ref' => 'P-1', 'cnpj_emitente' => '11222333000181', 'ambiente' => 'homologacao'];

    public function testAnEntryHasEveryFieldAndAListTakesAnAccount(): void
    {
        $inbox = new Inbox(':memory:');
        $inbox->put(self::event(id: 'e', data: ['ref' => 'P-1']), 'a');
        $inbox->next()->fail('down');
        [$entry] = $inbox->history('P-1', account: 'a');
        self::assertSame(['e', 'nfe.autorizada', 'a'], [$entry->id, $entry->type, $entry->account]);
        self::assertSame(['down', 0], [$entry->error, $entry->at->getOffset()]);
        self::assertSame([1, 0], [count($inbox->list(account: 'a')), count($inbox->list(account: 'b'))]);
        self::assertSame([0, null], [$inbox->counts()['due'], $inbox->counts()['oldestDueAge']]);
    }

    public function testAMissingReferenceErasesNothing(): void
    {
        $this->expectException(ConfigException::class);
        (new Inbox(':memory:'))->erase(null, 'a');
    }

    public function testAQuerysEventSurvivesAJobQueue(): void
    {
        $hooks = new Receiver('emissornfe', 'secret', ':memory:', 'any');
        $hooks->on('cancelled', function (Event $event) use (&$query) {
            $query = $event;
        });
        $hooks->reconcile(json_encode(self::NOTE), kind: 'cancelled');
        self::assertSame(['query', self::NOTE], [$query->origin, $query->data]);
        foreach ([unserialize(serialize($query)), Event::fromTrusted($query->jsonSerialize())] as $copy) {
            self::assertSame(json_encode($query), json_encode($copy));
        }
    }

    public function testAParsedNoteIsRefusedByName(): void
    {
        $this->expectExceptionMessage('before any parsing');
        (new Receiver('emissornfe', 'secret', ':memory:', 'any'))->reconcile(self::NOTE);
    }
}

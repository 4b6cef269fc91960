<?php

// Takes each path through src/zend once, quickly enough for Valgrind. The suite checks the results.

declare(strict_types=1);

namespace Fiscalhook;

require __DIR__ . '/../../lib/autoload.php';

$verifier = new Verifier('emissornfe', ['whsec_tour'], maxBody: 10_000);
$options = ['data' => ['a' => [1]], 'createdAt' => date_create()];
[$body, $headers] = Testing::delivery('emissornfe', 'nfe.autorizada', 'whsec_tour', ...$options);
$fresh = fn (): Event => $verifier->verify($body, new \ArrayObject($headers));
$empty = @unserialize('C:16:"Fiscalhook\Event":0:{}');

foreach ([$fresh, fn () => clone $empty] as $make) {
    foreach (
        [
            fn ($event) => [$event->data, $event->note->authorizedAt, isset($event->ref), $event->other ?? 0],
            fn ($event) => [print_r($event, true), (array) clone $event, json_encode($event)],
            fn ($event) => [$event == unserialize(serialize($event)), $event == $verifier],
            fn ($event) => [@$event->signedAt->owner = $event],
            fn ($event) => $event->id = 'other',
            fn ($event) => $event->data['a'] = 1,
            fn ($event) => $verifier->verify($event->body, 'wrong'),
            fn ($event) => $verifier->verify(),
            fn ($event) => Cnpj::parse($event->issuerCnpj)->formatted,
            function ($event) {
                unset($event->id);
            },
        ] as $use
    ) {
        try {
            $use($make());
        } catch (FiscalhookException $error) {
            [$error->getErrorCode(), $error->getHttpStatus()];
        } catch (\Error) {
            continue;
        }
    }
}
gc_collect_cycles();

$dedup = new Dedup(':memory:');
$dedup->claim($fresh())->fail(new \RuntimeException('no'));
$dedup->claim($fresh());
$openAtTheEnd = $dedup->claim($fresh());

$hooks = (new Receiver('emissornfe', 'whsec_tour', ':memory:', 'any'))->on('*', fn ($event) => $event->note);
exit($openAtTheEnd->status === 'acquired' && $hooks->handle($body, $headers)->outcome === 'handled' ? 0 : 1);

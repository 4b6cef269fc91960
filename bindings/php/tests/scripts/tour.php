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
            [$error->getErrorCode(), $error->getHttpStatus(), json_encode($error), unserialize(serialize($error))];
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
$reply = $hooks->handle($body, $headers);

firstTimeStatement('mysql', $fresh(), 'tour', 'state');
firstTimePruneStatement('mysql', 86400);

// A worker that fails an event, puts it off, and then handles it while a signal comes.
$deferred = new Receiver('emissornfe', 'whsec_tour', ':memory:', 'any', deferred: true);
$runs = 0;
$deferred->observe(fn (Observation $seen) => [$seen->event?->attempt, $seen->error?->getMessage()]);
$deferred->on('*', function () use (&$runs): void {
    match (++$runs) {
        1 => throw new \RuntimeException('no'),
        2 => throw new RetryLaterException(1),
        3 => exec('kill -TERM ' . getmypid()),
    };
});
ini_set('error_log', '/dev/null');
$deferred->handle($body, 'wrong');
$deferred->handle($body, $headers);
for ($handled = 0; $runs < 3; $deferred->advanceClock(60)) {
    $handled += work([$deferred, $hooks], untilIdle: true)->handled;
}

// The script ends inside a handler, so PHP frees a Worker and a Task that are still open.
$isRight = $openAtTheEnd->status === 'acquired' && $reply->outcome === 'handled' && $handled === 1;
$last = (new Receiver('emissornfe', 'whsec_tour', ':memory:', 'any', deferred: true))
    ->on('*', fn () => exit($isRight ? 0 : 1));
$last->handle($body, $headers);
$last->work(untilIdle: true);
exit(1);

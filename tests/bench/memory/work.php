<?php

// Prints how many kB a worker grows by. Takes a store, and how many events warm up and follow.

declare(strict_types=1);

require __DIR__ . '/../../../dist/php/autoload.php';

[$store, $warmUp, $count] = [$argv[1], (int) $argv[2], (int) $argv[3]];
$secret = 'whsec_only_for_tests';
$hooks = new Fiscalhook\Receiver('emissornfe', $secret, store: $store, environment: 'any', deferred: true);
[$number, $resident] = [0, []];

// It measures while the worker runs, since a worker that returns may free what it had piled up.
$hooks->on('*', function ($event) use (&$number, &$resident, $warmUp, $count): void {
    $event->data || throw new RuntimeException('an empty event');
    if (in_array(++$number, [$warmUp, $warmUp + $count], true)) {
        $resident[] = (int) explode('RssAnon:', file_get_contents('/proc/self/status'))[1];
    }
});

$hooks->work(untilIdle: true)->handled === $warmUp + $count || throw new RuntimeException('a wrong count');
[$before, $after] = $resident;
echo $after - $before, "\n";

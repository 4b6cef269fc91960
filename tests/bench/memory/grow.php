<?php

// Prints how many kB the process grows by while it verifies, and then while it handles.

declare(strict_types=1);

require __DIR__ . '/../../../dist/php/autoload.php';

$secret = 'whsec_only_for_tests';
$delivery = fn (int $ref) => Fiscalhook\Testing::delivery('emissornfe', 'nfe.autorizada', $secret, ['ref' => $ref]);
$sample = $delivery(0);

$verify = function () use ($secret, $sample): bool {
    $event = (new Fiscalhook\Verifier('emissornfe', $secret))->verify(...$sample);
    return $event->note->total && $event->data;
};

$handle = function (int $number) use ($secret, $delivery, $argv): bool {
    $hooks = new Fiscalhook\Receiver('emissornfe', $secret, store: $argv[1], environment: 'any');
    return $hooks->on('*', fn ($event) => $event->data)->handle(...$delivery($number))->outcome === 'handled';
};

$resident = fn (): int => (int) explode('RssAnon:', file_get_contents('/proc/self/status'))[1];

foreach ([[$verify, 1_000_000], [$handle, 100_000]] as [$work, $count]) {
    for ($number = -$count / 5; $number < $count; $number++) {
        if ($number === 0) {
            $before = $resident();
        }
        $work($number) || throw new RuntimeException('a wrong result');
    }
    echo $resident() - $before, "\n";
}

<?php

declare(strict_types=1);

require __DIR__ . '/../../dist/php/autoload.php';

$receivers = [];
while ($line = fgets(STDIN)) {
    [$store, $body, $headers] = json_decode($line, true);
    $hooks = new Fiscalhook\Receiver(
        'emissornfe',
        getenv('WEBHOOK_SECRET'),
        store: $store,
        environment: 'any',
        namespace: 'tenant-' . count($receivers),
    );
    $hooks->on('authorized', fn () => null);
    $receivers[] = $hooks;
    echo $hooks->handle($body, $headers)->status, ' ', count(scandir('/proc/self/fd')), "\n";
}

<?php

declare(strict_types=1);

require __DIR__ . '/../../dist/php/autoload.php';

$hooks = new Fiscalhook\Receiver(
    'emissornfe',
    getenv('WEBHOOK_SECRET'),
    store: getenv('STORE'),
    environment: 'any',
    namespace: getenv('NAMESPACE'),
    lease: (float) getenv('LEASE'),
    deferred: getenv('DEFERRED') === '1',
);

$told = function (string $name): bool {
    clearstatcache();
    return file_exists(getenv('CONTROL') . "/$name");
};

$record = function (string $step, Fiscalhook\Event $event): void {
    file_put_contents(getenv('CONTROL') . '/journal', json_encode([$step, $event->id]) . "\n", FILE_APPEND);
};

$hooks->on('authorized', function (Fiscalhook\Event $event) use ($told, $record): void {
    $record('start', $event);
    while ($told('hold')) {
        usleep(10_000);
    }
    if ($told('fail')) {
        throw new RuntimeException("failed on $event->ref");
    }
    if ($told('peek')) {
        (new PDO('sqlite:' . getenv('STORE')))->query('SELECT count(*) FROM fiscalhook_events')->fetchAll();
    }
    $record('end', $event);
});

PHP_SAPI === 'cli' ? $hooks->work() : $hooks->respond();

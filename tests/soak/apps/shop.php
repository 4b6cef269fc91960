<?php

declare(strict_types=1);

require __DIR__ . '/../../../dist/php/autoload.php';

$failOnce = function (Fiscalhook\Event $event, string $moment): void {
    if (($event->data['falha'] ?? null) === $moment && @mkdir("failed/$event->id")) {
        throw new RuntimeException('an injected failure');
    }
};

$handle = function (Fiscalhook\Event $event) use ($failOnce): void {
    $started = hrtime(true);
    if (PHP_SAPI === 'cli' && $event->data['bifurca'] && pcntl_fork() === 0) {
        sleep(3600);
        exit;
    }
    usleep(2000);
    $shop = new PDO('sqlite:shop.db', options: [PDO::ATTR_TIMEOUT => 5]);
    $shop->exec('PRAGMA synchronous = OFF');
    $shop->beginTransaction();
    try {
        $run = [$event->id, (int) $event->stale, $event->ref, $started, hrtime(true)];
        $shop->prepare('INSERT INTO runs VALUES (?, ?, ?, ?, ?)')->execute($run);
        if (!$event->stale) {
            if (Fiscalhook\firstTime($shop, $event, 'soak')) {
                $shop->prepare('INSERT INTO effects VALUES (?)')->execute([$event->id]);
            }
            $shop->prepare('REPLACE INTO notes VALUES (?, ?)')->execute([$event->ref, $event->type]);
        }
        $failOnce($event, 'before');
        $shop->commit();
    } finally {
        $shop->inTransaction() && $shop->rollBack();
    }
    $failOnce($event, 'after');
};

$hooks = new Fiscalhook\Receiver(
    'emissornfe',
    explode(' ', getenv('SECRETS')),
    store: getenv('STORE'),
    environment: 'homologation',
    lease: (float) getenv('LEASE'),
    deferred: getenv('DEFERRED') === '1',
);
$hooks->on('*', $handle, includeStale: true);

PHP_SAPI === 'cli' ? $hooks->work() : $hooks->respond();

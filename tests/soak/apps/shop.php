<?php

declare(strict_types=1);

require __DIR__ . '/../../../dist/php/autoload.php';

$failOnce = function (Fiscalhook\Event $event, string $moment): void {
    if (($event->data['falha'] ?? null) === $moment && @mkdir("failed/{$event->data['caso']}")) {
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
        $run = [$event->data['caso'], (int) $event->stale, $event->ref, $started, hrtime(true)];
        $shop->prepare('INSERT INTO runs VALUES (?, ?, ?, ?, ?)')->execute($run);
        if (!$event->stale) {
            if (Fiscalhook\firstTime($shop, $event, 'soak', $event->provider === 'asaas' ? 'state' : 'event')) {
                $shop->prepare('INSERT INTO effects VALUES (?)')->execute([$event->data['caso']]);
            }
            $shop->prepare('REPLACE INTO notes VALUES (?, ?)')->execute([$event->ref, $event->kind]);
        }
        $failOnce($event, 'before');
        $shop->commit();
    } finally {
        $shop->inTransaction() && $shop->rollBack();
    }
    $failOnce($event, 'after');
};

$receiver = fn (string $provider): Fiscalhook\Receiver => (new Fiscalhook\Receiver(
    $provider,
    explode("\n", getenv("SECRETS_$provider")),
    store: getenv('STORE'),
    environment: 'homologation',
    lease: (float) getenv('LEASE'),
    deferred: getenv('DEFERRED') === '1',
))->on('*', $handle, includeStale: true);

if (PHP_SAPI === 'cli') {
    Fiscalhook\work(array_map($receiver, ['emissornfe', 'focusnfe', 'asaas']));
} else {
    $receiver(basename($_SERVER['REQUEST_URI']))->respond();
}

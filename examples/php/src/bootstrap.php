<?php

// Gives the shop, and for each provider a closure that makes its receiver.

declare(strict_types=1);

require __DIR__ . '/../vendor/autoload.php';
require __DIR__ . '/Shop.php';

$setting = fn (string $name): string => getenv($name) ?: throw new RuntimeException("set $name");
$shop = getenv('MYSQL_URL') ? App\Shop::onMysql($setting('MYSQL_URL')) : App\Shop::onSqlite($setting('DATA_DIR'));

// They share a secret only to keep this short. Keep the provider that you use, or give each its own.
$receivers = [];
foreach (['emissornfe', 'emitza', 'focusnfe', 'nfeio'] as $provider) {
    $receivers[$provider] = fn (): Fiscalhook\Receiver
        => $shop->receiver($provider, $setting('WEBHOOK_SECRET'), $setting('NFE_ENVIRONMENT'));
}

return [$shop, $receivers];

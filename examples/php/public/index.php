<?php

declare(strict_types=1);

// Until something says otherwise, so that no error page can acknowledge an event.
http_response_code(500);

require __DIR__ . '/../vendor/autoload.php';
require __DIR__ . '/../src/Shop.php';

$setting = fn (string $name): string => getenv($name) ?: throw new RuntimeException("set $name");
$shop = new App\Shop($setting('DATA_DIR'));
$route = $_SERVER['REQUEST_METHOD'] . ' ' . explode('?', $_SERVER['REQUEST_URI'])[0];

// They share a secret only to keep this short. Keep the provider that you use, or give each its own.
if (preg_match('#^POST /hooks/(emissornfe|emitza|focusnfe|nfeio)$#', $route, $match)) {
    $shop->receiver($match[1], $setting('WEBHOOK_SECRET'), $setting('NFE_ENVIRONMENT'))->respond();
} else {
    $order = preg_match('#^GET /orders/(.+)$#', $route, $match) ? $shop->order(rawurldecode($match[1])) : null;
    http_response_code($order ? 200 : 404);
    header('Content-Type: application/json');
    echo json_encode($order ?? ['error' => 'not_found'], JSON_THROW_ON_ERROR);
}

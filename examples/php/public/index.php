<?php

declare(strict_types=1);

// Until something says otherwise, so that no error page can acknowledge an event.
http_response_code(500);

[$shop, $receivers] = require __DIR__ . '/../src/bootstrap.php';
$route = $_SERVER['REQUEST_METHOD'] . ' ' . explode('?', $_SERVER['REQUEST_URI'])[0];

if (preg_match('#^POST /hooks/(\w+)$#', $route, $match) && isset($receivers[$match[1]])) {
    $receivers[$match[1]]()->respond();
} else {
    $order = preg_match('#^GET /orders/(.+)$#', $route, $match) ? $shop->order(rawurldecode($match[1])) : null;
    http_response_code($order ? 200 : 404);
    header('Content-Type: application/json');
    echo json_encode($order ?? ['error' => 'not_found'], JSON_THROW_ON_ERROR);
}

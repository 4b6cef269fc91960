<?php

// The page that the relay posts to. It needs no extension but PDO, and nothing of fiscalhook.

declare(strict_types=1);

namespace Shop;

use Throwable;

require __DIR__ . '/src/functions.php';

// PHP answers 200 unless told otherwise, and to the relay that means that the event is done.
http_response_code(500);
ob_start();

try {
    $body = (string) file_get_contents('php://input');
    if (is_from_relay($_SERVER, $body, (string) getenv('FISCALHOOK_FORWARD_SECRET'))) {
        $event = json_decode($body, true, flags: JSON_THROW_ON_ERROR);
        update_order(open_database((string) getenv('SHOP_DATABASE')), $_SERVER['HTTP_WEBHOOK_ID'], $event);
        http_response_code(204);
    } else {
        http_response_code(401);
    }
} catch (Throwable $error) {
    error_log('could not take a fiscal event: ' . json_encode($error->getMessage()));
}

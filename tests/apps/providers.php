<?php

// Every provider at `/<provider>`, behind the adapter that ADAPTER names.

declare(strict_types=1);

require __DIR__ . '/../../dist/php/autoload.php';

$provider = substr($_SERVER['REQUEST_URI'], 1);
$hooks = new Fiscalhook\Receiver(
    $provider,
    getenv('WEBHOOK_SECRET'),
    store: getenv('HOME') . '/hooks.db',
    environment: 'homologation',
    deferred: getenv('DEFERRED') === '1',
    header: $provider === 'plugnotas' ? 'X-Chave' : null,
);
$hooks->on('*', fn (Fiscalhook\Event $event) => error_log(print_r($event, true)));

if (getenv('ADAPTER') === 'symfony') {
    require 'Symfony/Component/HttpFoundation/autoload.php';
    $hooks->symfony(Symfony\Component\HttpFoundation\Request::createFromGlobals())->send();
} elseif (getenv('ADAPTER') === 'psr7') {
    require 'Nyholm/Psr7/autoload.php';
    $request = new Nyholm\Psr7\ServerRequest('POST', '/', getallheaders(), fopen('php://input', 'r'));
    $response = $hooks->psr7($request, new Nyholm\Psr7\Response());
    http_response_code($response->getStatusCode());
    echo $response->getBody();
} else {
    $hooks->respond();
}

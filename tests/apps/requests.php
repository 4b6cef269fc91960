<?php

declare(strict_types=1);

// A site whose handler ends its request in the way that the query string names.

require __DIR__ . '/../../dist/php/autoload.php';

$hooks = new Fiscalhook\Receiver('emissornfe', getenv('WEBHOOK_SECRET'), getenv('STORE'), 'any', maxBody: 10_000);
$hooks->on('*', function (): void {
    match ($_SERVER['QUERY_STRING'] ?? '') {
        'echo' => print('noise'),
        'exit' => exit('done'),
        'exit-200' => [http_response_code(200), exit],
        'fatal' => [ini_set('memory_limit', '8M'), str_repeat('x', 10 ** 8)],
        default => null,
    };
});

if (isset($_GET['psr15'])) {
    require 'Nyholm/Psr7/autoload.php';
    $request = new Nyholm\Psr7\ServerRequest('POST', '/', getallheaders(), fopen('php://input', 'rb'));
    $handler = $hooks->psr15(new Nyholm\Psr7\Factory\Psr17Factory());
    $response = (fn (Psr\Http\Server\RequestHandlerInterface $handler) => $handler->handle($request))($handler);
    http_response_code($response->getStatusCode());
    echo $response->getBody();
} else {
    $hooks->respond();
}

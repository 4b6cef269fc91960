<?php

declare(strict_types=1);

use Fiscalhook\FiscalhookException;
use Fiscalhook\Verifier;

$provider = match (parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH)) {
    '/hooks/emissornfe' => 'emissornfe',
    '/hooks/emitza' => 'emitza',
    default => null,
};

if ($provider === null) {
    [$status, $reply] = [404, ['error' => 'not_found']];
} elseif ($_SERVER['REQUEST_METHOD'] !== 'POST') {
    header('Allow: POST');
    [$status, $reply] = [405, ['error' => 'method_not_allowed']];
} else {
    try {
        $verifier = new Verifier($provider, getenv('WEBHOOK_SECRET'));
        $event = $verifier->verify(file_get_contents('php://input'), $_SERVER);

        // The event is authentic: do your work here. It may arrive more than once.
        [$status, $reply] = [200, [
            'id' => $event->id,
            'kind' => $event->kind,
            'ref' => $event->ref,
            'accessKey' => $event->note?->accessKey,
        ]];
    } catch (FiscalhookException $error) {
        error_log("Webhook refused: {$error->getMessage()}");
        [$status, $reply] = [$error->getHttpStatus(), ['error' => $error->getErrorCode()]];
    }
}

http_response_code($status);
header('Content-Type: application/json');
echo json_encode($reply, JSON_THROW_ON_ERROR);

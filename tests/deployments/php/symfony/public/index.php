<?php

declare(strict_types=1);

$kernel = require __DIR__ . '/../bootstrap.php';
$response = $kernel->handle($request = Symfony\Component\HttpFoundation\Request::createFromGlobals())->send();
$kernel->terminate($request, $response);

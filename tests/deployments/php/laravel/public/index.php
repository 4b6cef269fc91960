<?php

declare(strict_types=1);

$kernel = (require __DIR__ . '/../bootstrap.php')->make(Illuminate\Contracts\Http\Kernel::class);
$response = $kernel->handle($request = Illuminate\Http\Request::capture())->send();
$kernel->terminate($request, $response);

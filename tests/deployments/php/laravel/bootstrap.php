<?php

declare(strict_types=1);

use Illuminate\Contracts;
use Illuminate\Foundation;

require 'Illuminate/autoload.php';
require __DIR__ . '/vendor/autoload.php';

array_map(fn ($file) => require $file, glob(__DIR__ . '/app/*.php'));

$app = new Foundation\Application(__DIR__);
$app->singleton(Contracts\Http\Kernel::class, App\HttpKernel::class);
$app->singleton(Contracts\Console\Kernel::class, Foundation\Console\Kernel::class);
$app->singleton(Contracts\Debug\ExceptionHandler::class, Foundation\Exceptions\Handler::class);
return $app;

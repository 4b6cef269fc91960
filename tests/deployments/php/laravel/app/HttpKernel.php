<?php

declare(strict_types=1);

namespace App;

use Illuminate\Cookie\Middleware as Cookie;
use Illuminate\Foundation\Http\Kernel;
use Illuminate\Foundation\Http\Middleware;

/** The middleware of a new Laravel 8 project, apart from CORS, which is another package. */
final class HttpKernel extends Kernel
{
    protected $middleware = [
        \Illuminate\Http\Middleware\TrustProxies::class,
        Middleware\PreventRequestsDuringMaintenance::class,
        Middleware\ValidatePostSize::class,
        Middleware\TrimStrings::class,
        Middleware\ConvertEmptyStringsToNull::class,
    ];

    protected $middlewareGroups = [
        'web' => [
            Cookie\EncryptCookies::class,
            Cookie\AddQueuedCookiesToResponse::class,
            \Illuminate\Session\Middleware\StartSession::class,
            \Illuminate\View\Middleware\ShareErrorsFromSession::class,
            Middleware\VerifyCsrfToken::class,
            \Illuminate\Routing\Middleware\SubstituteBindings::class,
        ],
    ];
}

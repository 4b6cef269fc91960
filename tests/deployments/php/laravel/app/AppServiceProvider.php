<?php

declare(strict_types=1);

namespace App;

use Fiscalhook;
use Fiscalhook\Receiver;
use Illuminate\Support\Facades\Route;
use Illuminate\Support\ServiceProvider;

final class AppServiceProvider extends ServiceProvider
{
    public function register(): void
    {
        // manual: singleton
    }

    public function boot(): void
    {
        Route::middleware('web')->group(base_path('routes/web.php'));
    }
}

<?php

declare(strict_types=1);

use Fiscalhook\Receiver;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\Route;

// manual: Route::post

Route::post('/hooks/behind-csrf', fn (Request $request, Receiver $hooks) => $hooks->symfony($request));

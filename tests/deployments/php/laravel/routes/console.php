<?php

declare(strict_types=1);

use Fiscalhook\Receiver;
use Illuminate\Support\Facades\Artisan;

// manual: Artisan::command

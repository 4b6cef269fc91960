<?php

declare(strict_types=1);

// The other settings of a project are here too, to spare a file for each.
config([
    'cache' => ['default' => 'array', 'stores' => ['array' => ['driver' => 'array']]],
    'database' => ['default' => 'main', 'connections' => ['main' => ['url' => env('DATABASE_URL')]]],
    'logging' => ['default' => 'main', 'channels' => ['main' => ['driver' => 'errorlog']]],
    'queue' => [
        'default' => 'main',
        'connections' => ['main' => ['driver' => 'database', 'table' => 'jobs', 'queue' => 'default']],
        'failed' => ['driver' => 'null'],
    ],
    'session' => ['driver' => 'array', 'cookie' => 'session', 'lifetime' => 120, 'lottery' => [0, 100]]
        + array_fill_keys(['encrypt', 'expire_on_close', 'path', 'domain', 'secure'], null),
    'view' => ['paths' => [], 'compiled' => storage_path()],
]);

return [
    'nfe' => [
        'secret' => env('WEBHOOK_SECRET'),
        'store' => env('DATABASE_URL'),
        'environment' => env('NFE_ENVIRONMENT'),
    ],
];

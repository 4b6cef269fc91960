<?php

declare(strict_types=1);

// Loads the library on a site that does not use Composer.

spl_autoload_register(static function (string $class): void {
    $file = __DIR__ . '/src' . strtr(substr($class, strlen('Fiscalhook')), '\\', '/') . '.php';
    if (str_starts_with($class, 'Fiscalhook\\') && is_file($file)) {
        require $file;
    }
});

require_once __DIR__ . '/functions.php';
require_once __DIR__ . '/watch.php';

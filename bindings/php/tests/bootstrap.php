<?php

declare(strict_types=1);

require __DIR__ . '/../lib/autoload.php';
require __DIR__ . '/Child.php';
require __DIR__ . '/Layer.php';
require __DIR__ . '/Manual.php';
require __DIR__ . '/Observer.php';
require __DIR__ . '/TestCase.php';

// Debian's packages, from the include path.
require_once 'Doctrine/DBAL/autoload.php';
require_once 'Illuminate/autoload.php';
require_once 'Nyholm/Psr7/autoload.php';
require_once 'Psr/Log/autoload.php';
require_once 'Symfony/Component/Messenger/autoload.php';

// Any notice fails its test, except what a newer PHP deprecates in the system's own libraries.
set_error_handler(function (int $level, string $message, string $file, int $line): bool {
    $isOurs = str_starts_with($file, dirname(__DIR__));
    if ((error_reporting() & $level) && ($isOurs || $level !== E_DEPRECATED)) {
        throw new ErrorException($message, 0, $level, $file, $line);
    }
    return true;
});

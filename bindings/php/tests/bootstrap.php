<?php

declare(strict_types=1);

require __DIR__ . '/../lib/autoload.php';
require __DIR__ . '/TestCase.php';

// Debian's packages, from the include path.
require_once 'Illuminate/autoload.php';
require_once 'Nyholm/Psr7/autoload.php';
require_once 'Psr/Log/autoload.php';

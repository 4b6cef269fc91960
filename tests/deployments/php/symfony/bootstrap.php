<?php

declare(strict_types=1);

require 'Doctrine/DBAL/autoload.php';
require 'Symfony/Bundle/FrameworkBundle/autoload.php';
require 'Symfony/Component/Console/autoload.php';
require 'Symfony/Component/Yaml/autoload.php';
require __DIR__ . '/vendor/autoload.php';

array_map(fn ($file) => require $file, glob(__DIR__ . '/src/*.php'));

return new App\Kernel('prod', false);

<?php

// The second of LayersTest's two racing transactions.

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\Event;

require __DIR__ . '/../../lib/autoload.php';
require __DIR__ . '/../Layer.php';
require __DIR__ . '/../Manual.php';

// A newer PHP deprecates parts of the system's own libraries.
error_reporting(E_ALL & ~E_DEPRECATED);
require 'Doctrine/DBAL/autoload.php';
require 'Illuminate/autoload.php';

[, $name, $driver, $database, $event] = $argv;
$layer = new Layer($name, $driver, $database);
echo 'began';
$layer->handle(Event::fromTrusted(json_decode($event, true)), after: fn () => print ', wrote');

<?php

declare(strict_types=1);

$kernel = require __DIR__ . '/bootstrap.php';
exit((new Symfony\Bundle\FrameworkBundle\Console\Application($kernel))->run());

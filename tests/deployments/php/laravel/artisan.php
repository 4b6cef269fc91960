<?php

declare(strict_types=1);

use Symfony\Component\Console\Input\ArgvInput;
use Symfony\Component\Console\Output\ConsoleOutput;

$kernel = (require __DIR__ . '/bootstrap.php')->make(Illuminate\Contracts\Console\Kernel::class);
$kernel->bootstrap();
require __DIR__ . '/routes/console.php';
exit($kernel->handle(new ArgvInput(), new ConsoleOutput()));

<?php

// A worker for SignalsTest. Its arguments are a store, and then words that change what it does.

declare(strict_types=1);

namespace Fiscalhook;

require __DIR__ . '/../../lib/autoload.php';

$store = $argv[1];
$told = fn (string $word): bool => in_array($word, $argv, true);

pcntl_async_signals($told('async'));
if ($told('earlier')) {
    pcntl_signal(SIGTERM, fn (int $signal) => exit("the earlier handler got $signal\n"));
}

$hooks = new Receiver('emissornfe', 'whsec_worker', $store, 'any', deferred: true, lease: $told('short') ? 1 : 300);
$hooks->on('*', function () use ($store, $told): void {
    echo "started\n";
    if ($told('exit')) {
        exit(3);
    }
    if ($told('fork')) {
        $child = pcntl_fork() ?: exit(sleep(60));
        exec("kill -TERM $child");
        pcntl_waitpid($child, $status);
        echo 'the child got ', pcntl_wtermsig($status), "\n";
    }
    while (!file_exists("$store.go")) {
        usleep(10_000);
    }
    echo "finished\n";
});
echo json_encode($hooks->work(signals: !$told('deaf'))), "\n";

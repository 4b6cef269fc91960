<?php

// Handles the events that the site has stored in MySQL. Cron starts it every minute.

declare(strict_types=1);

[, $receivers] = require __DIR__ . '/../src/bootstrap.php';

$summary = Fiscalhook\work(array_map(fn (Closure $make): Fiscalhook\Receiver => $make(), $receivers), maxSeconds: 50);
echo "$summary->handled handled, $summary->failed failed, $summary->dead dead\n";

<?php

declare(strict_types=1);

namespace App;

use Doctrine\DBAL\Connection;
use Fiscalhook;

final class MarkInvoiced
{
    public function __construct(private readonly Connection $connection)
    {
    }

    public function __invoke(Fiscalhook\Event $event): void
    {
        if ($event->ref === 'stop') {
            posix_kill(getmypid(), SIGTERM);
        }
        $connection = $this->connection;
        // manual: transactional
    }
}

<?php

declare(strict_types=1);

namespace App;

use Fiscalhook;
use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Foundation\Bus\Dispatchable;
use Illuminate\Queue\SerializesModels;
use Illuminate\Support\Facades\DB;

final class MarkInvoiced implements ShouldQueue
{
    use Dispatchable;
    use Queueable;
    use SerializesModels;

    public function __construct(public Fiscalhook\Event $event)
    {
    }

    public function handle(): void
    {
        $event = $this->event;
        // manual: DB::transaction
    }
}

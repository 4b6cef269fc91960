<?php

declare(strict_types=1);

namespace App;

use Fiscalhook\Event;
use Fiscalhook\Receiver;
use PDO;

use function Fiscalhook\firstTimeSchema;
use function Fiscalhook\once;

final class Shop
{
    private readonly PDO $orders;

    public function __construct(private readonly string $directory)
    {
        // Another worker may create it at the same moment. If none does, PDO says so.
        is_dir($directory) || @mkdir($directory, recursive: true);
        $this->orders = new PDO("sqlite:$directory/orders.db");
        $this->orders->exec('CREATE TABLE IF NOT EXISTS orders (
            ref TEXT PRIMARY KEY, status TEXT, accessKey TEXT, version INTEGER NOT NULL
        )');
        $this->orders->exec('CREATE TABLE IF NOT EXISTS emails_to_send (ref TEXT)');
        $this->orders->exec(firstTimeSchema('sqlite'));
    }

    public function receiver(string $provider, #[\SensitiveParameter] string $secret, string $environment): Receiver
    {
        return (new Receiver($provider, $secret, store: "$this->directory/hooks.db", environment: $environment))
            ->on('rejected', $this->updateOrder(...))
            ->on('authorized', $this->updateOrder(...))
            ->on('authorized', $this->queueEmail(...))
            ->on('cancelled', $this->updateOrder(...));
    }

    /** @return array{ref: string, status: string, accessKey: ?string}|null */
    public function order(string $ref): ?array
    {
        $query = $this->orders->prepare('SELECT ref, status, accessKey FROM orders WHERE ref = ?');
        $query->execute([$ref]);
        return $query->fetch(PDO::FETCH_ASSOC) ?: null;
    }

    /** Unlike an update, an insert is not safe to repeat, and a handler may run twice for one event. */
    private function queueEmail(Event $event): void
    {
        once($this->orders, $event, scope: 'email', work: function () use ($event): void {
            $this->orders->prepare('INSERT INTO emails_to_send VALUES (?)')->execute([$event->ref]);
        });
    }

    private function updateOrder(Event $event): void
    {
        if ($event->ref === null) {
            return;
        }
        // The version keeps a handler that stalled past its lease from undoing a later state.
        $this->orders->prepare(
            'INSERT INTO orders VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET status = excluded.status,
                 accessKey = coalesce(excluded.accessKey, accessKey), version = excluded.version
             WHERE version < excluded.version',
        )->execute([$event->ref, $event->kind, $event->note?->accessKey, $event->version ?? 0]);
    }
}

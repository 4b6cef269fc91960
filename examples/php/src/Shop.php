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
    /** On MySQL, events are only stored as they come, and `bin/work.php` handles them. */
    private function __construct(
        private readonly PDO $orders,
        #[\SensitiveParameter] private readonly string $store,
        private readonly bool $onMysql,
    ) {
        // MySQL's text ignores letter case, and cannot be a key.
        $ref = $onMysql ? 'VARBINARY(255)' : 'TEXT';
        $orders->exec("CREATE TABLE IF NOT EXISTS orders (
            ref $ref PRIMARY KEY, status TEXT, accessKey TEXT, version BIGINT NOT NULL
        )");
        $orders->exec('CREATE TABLE IF NOT EXISTS emails_to_send (ref TEXT)');
        $orders->exec(firstTimeSchema($orders->getAttribute(PDO::ATTR_DRIVER_NAME)));
    }

    public static function onSqlite(string $directory): self
    {
        // Another worker may create it at the same moment. If none does, PDO says so.
        is_dir($directory) || @mkdir($directory, recursive: true);
        return new self(new PDO("sqlite:$directory/orders.db"), "$directory/hooks.db", onMysql: false);
    }

    /** One database holds the shop's tables and fiscalhook's. */
    public static function onMysql(#[\SensitiveParameter] string $url): self
    {
        $at = array_map(rawurldecode(...), array_map(strval(...), parse_url($url))) + ['port' => 3306, 'pass' => ''];
        $dsn = "mysql:host=$at[host];port=$at[port];charset=utf8mb4;dbname=" . ltrim($at['path'], '/');
        return new self(new PDO($dsn, $at['user'], $at['pass']), $url, onMysql: true);
    }

    public function receiver(string $provider, #[\SensitiveParameter] string $secret, string $environment): Receiver
    {
        return (new Receiver($provider, $secret, $this->store, $environment, deferred: $this->onMysql))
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
        $values = [$event->kind, $event->note?->accessKey, $event->version ?? 0, $event->ref];
        $unlessKnown = $this->onMysql ? 'ON DUPLICATE KEY UPDATE ref = ref' : 'ON CONFLICT DO NOTHING';
        $this->orders->prepare("INSERT INTO orders (status, accessKey, version, ref) VALUES (?, ?, ?, ?) $unlessKnown")
            ->execute($values);
        // The version keeps a handler that stalled past its lease from undoing a later state.
        $this->orders->prepare(
            'UPDATE orders SET status = ?, accessKey = coalesce(?, accessKey), version = ?
             WHERE ref = ? AND version < ?',
        )->execute([...$values, $event->version ?? 0]);
    }
}

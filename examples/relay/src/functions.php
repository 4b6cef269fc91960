<?php

declare(strict_types=1);

namespace Shop;

use PDO;
use RuntimeException;

const TOLERANCE_SECONDS = 300;

/**
 * Checks the relay's signature, which follows Standard Webhooks.
 *
 * @param array<string, mixed> $server
 */
function is_from_relay(array $server, string $body, #[\SensitiveParameter] string $secret): bool
{
    // Anyone could sign with an empty key, so an unset secret must not become one.
    $key = base64_decode(preg_replace('/^whsec_/', '', trim($secret)), true)
        ?: throw new RuntimeException('FISCALHOOK_FORWARD_SECRET must be whsec_ and then Base64');
    $id = $server['HTTP_WEBHOOK_ID'] ?? '';
    $time = $server['HTTP_WEBHOOK_TIMESTAMP'] ?? '';
    $expected = 'v1,' . base64_encode(hash_hmac('sha256', "$id.$time.$body", $key, true));

    return hash_equals($expected, $server['HTTP_WEBHOOK_SIGNATURE'] ?? '')
        && abs(time() - (int) $time) <= TOLERANCE_SECONDS;
}

function open_database(string $path): PDO
{
    // SQLite takes an empty path for a temporary file, where every order would be lost.
    $database = new PDO('sqlite:' . ($path ?: throw new RuntimeException('SHOP_DATABASE is not set')));
    $database->exec('
        CREATE TABLE IF NOT EXISTS seen (webhook_id TEXT PRIMARY KEY);
        CREATE TABLE IF NOT EXISTS orders (
            account TEXT, ref TEXT, status TEXT, access_key TEXT, version BIGINT, PRIMARY KEY (account, ref));
        CREATE TABLE IF NOT EXISTS emails (account TEXT, ref TEXT)');
    return $database;
}

/**
 * The relay may send an event twice, such as when our answer is lost. So its id is recorded in the
 * same transaction as its effects.
 *
 * @param array<string, mixed> $event
 */
function update_order(PDO $database, string $webhookId, array $event): void
{
    // Without a version it changes no state: a correction letter, say, or a test.
    if ($event['ref'] === null || $event['version'] === null) {
        return;
    }
    // Two shops may use the same reference. A relay with one route gives no account.
    $order = [$event['account'] ?? '', $event['ref']];
    $database->beginTransaction();
    $seen = $database->prepare('INSERT INTO seen VALUES (?) ON CONFLICT DO NOTHING');
    $seen->execute([$webhookId]);
    if ($seen->rowCount() === 1) {
        $database->prepare('
            INSERT INTO orders VALUES (?, ?, ?, ?, ?) ON CONFLICT (account, ref) DO UPDATE
            SET status = excluded.status, access_key = excluded.access_key, version = excluded.version
            WHERE version < excluded.version')
            ->execute([...$order, $event['kind'], $event['note']['access_key'], $event['version']]);
        if ($event['kind'] === 'authorized') {
            $database->prepare('INSERT INTO emails VALUES (?, ?)')->execute($order);
        }
    }
    $database->commit();
}

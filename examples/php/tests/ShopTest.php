<?php

declare(strict_types=1);

namespace App\Tests;

use App\Shop;
use Fiscalhook\Testing;
use PHPUnit\Framework\TestCase;

final class ShopTest extends TestCase
{
    private string $directory;

    protected function setUp(): void
    {
        require_once __DIR__ . '/../src/Shop.php';
        $this->directory = sys_get_temp_dir() . '/' . uniqid('shop', true);
    }

    protected function tearDown(): void
    {
        array_map(unlink(...), glob("$this->directory/*"));
        rmdir($this->directory);
    }

    public function testARetriedEventQueuesOneEmail(): void
    {
        $runs = 0;
        $hooks = Shop::onSqlite($this->directory)->receiver('emissornfe', 'whsec_test', 'homologation');
        $hooks->on('authorized', function () use (&$runs): void {
            $runs++ || throw new \RuntimeException('a later handler fails once');
        });
        $delivery = Testing::delivery('emissornfe', 'nfe.autorizada', 'whsec_test', ['ref' => 'P-1']);

        self::assertSame('handler_failed', $hooks->handle(...$delivery)->outcome);
        self::assertSame('handled', $hooks->handle(...$delivery)->outcome);
        $emails = (new \PDO("sqlite:$this->directory/orders.db"))->query('SELECT ref FROM emails_to_send');
        self::assertSame(['P-1'], $emails->fetchAll(\PDO::FETCH_COLUMN));
    }

    public function testALateAuthorizationLeavesTheOrderCancelled(): void
    {
        $shop = Shop::onSqlite($this->directory);
        $hooks = $shop->receiver('emissornfe', 'whsec_test', 'homologation');
        $deliver = fn (string $type, int $secondsAgo) => $hooks->handle(
            ...Testing::delivery('emissornfe', $type, 'whsec_test', ['ref' => 'P-1'], createdAt: time() - $secondsAgo),
        )->outcome;

        self::assertSame('handled', $deliver('nfe.rejeitada', 30));
        self::assertSame('rejected', $shop->order('P-1')['status']);
        self::assertSame('handled', $deliver('nfe.cancelada', 10));
        self::assertSame('stale', $deliver('nfe.autorizada', 20));
        self::assertSame('cancelled', $shop->order('P-1')['status']);
    }
}

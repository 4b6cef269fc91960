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

    public function testALateAuthorizationLeavesTheOrderCancelled(): void
    {
        $shop = new Shop($this->directory);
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

<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\AccessKey;
use Fiscalhook\Cnpj;

final class IdentifiersTest extends TestCase
{
    public static function identifiers(): array
    {
        return [
            [Cnpj::class, '12ABC34501DE35'],
            [AccessKey::class, '52060412ABC34501DE35550120000007801267301610'],
        ];
    }

    /** @dataProvider identifiers */
    public function testIsAValueThatPrintsComparesAndSerializes(string $class, string $text): void
    {
        $identifier = $class::parse(strtolower($text));
        self::assertSame($text, "$identifier");
        self::assertTrue($identifier == $class::parse($text));
        self::assertTrue($identifier == unserialize(serialize($identifier)));
        self::assertSame($text, json_decode(json_encode($identifier))->value);
    }

    /** @dataProvider identifiers */
    public function testRefusesWhatIsNotText(string $class): void
    {
        foreach ([11222333000181, null, [], "\xff"] as $wrong) {
            self::assertFails('invalid_identifier', fn () => $class::parse($wrong));
        }
    }
}

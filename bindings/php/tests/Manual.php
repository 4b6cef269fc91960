<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

/** Runs the code of the manual's PHP pages. */
final class Manual
{
    /** The first snippet that has this text. */
    public static function snippet(string $text): string
    {
        $docs = __DIR__ . '/../../../docs';
        $pages = file_get_contents("$docs/php.md") . file_get_contents("$docs/php-frameworks.md");
        preg_match_all('/^```php\n(.*?)^```$/ms', $pages, $blocks);
        return array_values(array_filter($blocks[1], fn ($block) => str_contains($block, $text)))[0];
    }

    public static function run(string $code, mixed ...$variables): void
    {
        extract($variables);
        eval("use Illuminate\\Support\\Facades\\DB; $code");
    }
}

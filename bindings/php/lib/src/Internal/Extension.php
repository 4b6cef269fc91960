<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

/** @internal */
final class Extension
{
    public static function check(): void
    {
        if (!extension_loaded('fiscalhook')) {
            throw new \LogicException(
                'the fiscalhook extension is not loaded: build it with `make dist-php` in the fiscalhook '
                . 'repository, add `extension=/path/to/dist/fiscalhook.so` to '
                . (php_ini_loaded_file() ?: 'php.ini') . ', and restart PHP',
            );
        }
    }
}

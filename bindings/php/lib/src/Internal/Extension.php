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
                'the fiscalhook extension is not loaded: run `make install-php` in a clone of fiscalhook, '
                . 'or add `extension=/path/to/fiscalhook.so` to '
                . (php_ini_loaded_file() ?: 'php.ini') . '. Then restart PHP',
            );
        }
    }
}

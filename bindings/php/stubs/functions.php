<?php

declare(strict_types=1);

namespace Fiscalhook;

/**
 * Signs a body, and returns the header value `t=…,v1=…`. Both providers sign alike.
 *
 * @param string|false|null $secret An unset or blank one is an error.
 * @param string $body
 * @param int|float|null $now Unix seconds. The default is the current time.
 * @throws ConfigException
 */
function sign(#[\SensitiveParameter] mixed $secret, mixed $body, mixed $now = null): string
{
}

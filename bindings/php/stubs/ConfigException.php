<?php

declare(strict_types=1);

namespace Fiscalhook;

/** The calling program or its configuration is wrong: `invalid_config` or `body_not_raw`. */
class ConfigException extends FiscalhookException
{
}

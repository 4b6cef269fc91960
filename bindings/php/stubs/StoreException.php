<?php

declare(strict_types=1);

namespace Fiscalhook;

/** The store could not do its part: `store_unavailable` or `lease_lost`. A later try may work. */
class StoreException extends FiscalhookException
{
}

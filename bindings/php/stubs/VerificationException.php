<?php

declare(strict_types=1);

namespace Fiscalhook;

/** The request is not a delivery that should be accepted. */
class VerificationException extends FiscalhookException
{
}

<?php

declare(strict_types=1);

namespace Fiscalhook;

/** Any failure in fiscalhook. The message names the cause, and never holds a secret. */
class FiscalhookException extends \Exception
{
    /** @internal */
    protected $errorCode = 'internal_error';

    /** @internal */
    protected $httpStatus = 500;

    /** The failure's stable name, such as `signature_mismatch`. */
    final public function getErrorCode(): string
    {
    }

    /** The status with which a receiver should answer. */
    final public function getHttpStatus(): int
    {
    }
}

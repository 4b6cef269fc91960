<?php

declare(strict_types=1);

namespace Fiscalhook;

/** Any failure in fiscalhook. The message names the cause, and never holds a secret. */
class FiscalhookException extends \Exception implements \JsonSerializable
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

    /** @return array{message: string, errorCode: string, httpStatus: int} */
    public function jsonSerialize(): array
    {
    }

    /** Leaves the arguments out of the trace: one may be a secret, and PHP cannot serialise a hidden one. */
    public function __serialize(): array
    {
    }
}

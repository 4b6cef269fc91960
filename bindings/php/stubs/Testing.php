<?php

declare(strict_types=1);

namespace Fiscalhook;

/** Signed deliveries for your own tests, so that they need no account and no network. */
final class Testing
{
    private function __construct()
    {
    }

    /**
     * Makes a realistic delivery about a homologation note.
     *
     * @param string $provider Such as `emissornfe`.
     * @param string $type The provider's own name for it, such as `nfe.autorizada`.
     * @param string|false|null $secret An unset or blank one is an error.
     * @param array<string, mixed>|object|null $data Laid over the sample, under the provider's field names.
     * @param string|null $id The default is a fresh one. Use the same twice to make a duplicate.
     * @param \DateTimeInterface|int|float|string|null $createdAt Also Unix seconds or RFC 3339 text.
     * @param int|float|null $now The time of signing, in Unix seconds.
     * @param string|null $header Names the header of a provider that sends a token.
     * @return array{string, array<string, string>} The body and the headers.
     * @throws ConfigException
     */
    public static function delivery(
        mixed $provider,
        mixed $type,
        #[\SensitiveParameter] mixed $secret,
        mixed $data = null,
        mixed $id = null,
        mixed $createdAt = null,
        mixed $now = null,
        mixed $header = null,
    ): array {
    }
}

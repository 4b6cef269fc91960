<?php

declare(strict_types=1);

namespace Fiscalhook;

/** Checks one provider's deliveries against an endpoint's secrets. It cannot be serialised. */
final class Verifier
{
    /**
     * @param string $provider Such as `emissornfe`.
     * @param string|false|null|array<string|false|null> $secrets One, or several during a rotation.
     *     Unset and blank ones are dropped, and at least one must be left.
     * @param int|float|null $tolerance Seconds that the signing time may be from now. The default is 300.
     * @param int|null $maxBody The largest body to accept, in bytes. The default is 4 MiB.
     * @param string|null $header Names the header of a provider that sends a token. PlugNotas needs it.
     * @throws ConfigException
     */
    public function __construct(
        mixed $provider,
        #[\SensitiveParameter] mixed $secrets,
        mixed $tolerance = null,
        mixed $maxBody = null,
        mixed $header = null,
    ) {
    }

    /**
     * Verifies a delivery and reads its event.
     *
     * @param string $body The bytes as they arrived, such as `file_get_contents('php://input')`.
     * @param iterable<mixed>|string|false|null $headers `$_SERVER`, `getallheaders()`, PSR-7's
     *     `getHeaders()`, Symfony's `$request->headers`, pairs, or the signature header's value.
     * @param int|float|null $now Unix seconds. The default is the current time.
     * @throws VerificationException
     * @throws ConfigException
     */
    public function verify(mixed $body, #[\SensitiveParameter] mixed $headers, mixed $now = null): Event
    {
    }

    /**
     * Runs the checks of `verify` without reading the body as JSON.
     *
     * @param string $body
     * @param iterable<mixed>|string|false|null $headers
     * @param int|float|null $now
     * @throws VerificationException
     * @throws ConfigException
     */
    public function verifySignature(mixed $body, #[\SensitiveParameter] mixed $headers, mixed $now = null): void
    {
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Fiscalhook\ConfigException;
use Fiscalhook\StoreException;
use Fiscalhook\Testing;
use Fiscalhook\VerificationException;
use Fiscalhook\Verifier;

use function Fiscalhook\sign;

final class VerifierTest extends TestCase
{
    private const BODY = '{"id":"1","evento":"webhook.teste"}';
    private const NAME = 'X-Webhook-Signature';

    public static function headerForms(): array
    {
        $value = sign(self::SECRET, self::BODY, self::NOW);
        $pair = [self::NAME, &$value];
        return [
            'the value' => [$value],
            'getHeader' => [[$value]],
            '$_SERVER' => [['argv' => [], 'REQUEST_TIME' => 1, 'HTTP_X_WEBHOOK_SIGNATURE' => $value]],
            'getallheaders' => [['Host' => 'example.com', self::NAME => $value]],
            'list values' => [['x-webhook-signature' => explode(',', $value)]],
            'pairs' => [[['Host', 'example.com'], [self::NAME, $value]]],
            'references' => [[self::NAME => [&$value]]],
            'a referenced pair' => [[&$pair]],
            'a Traversable' => [new \ArrayObject([self::NAME => [$value]])],
            'a header named by a number' => [['0' => ['t=1'], '7' => 't=2', self::NAME => $value]],
            'bytes that are not UTF-8' => [["\xff" => "\xfe", self::NAME => "$value,x=\xff\0"]],
        ];
    }

    /** @dataProvider headerForms */
    public function testReadsHeadersInEveryForm(mixed $headers): void
    {
        self::assertSame('1', self::verifier()->verify(self::BODY, $headers, self::NOW)->id);
    }

    public function testUnsetHeadersAreAMissingSignature(): void
    {
        foreach ([null, false, '', [], [self::NAME => null], [self::NAME => []]] as $headers) {
            self::assertFails('missing_signature', fn () => self::verifier()->verify(self::BODY, $headers));
        }
    }

    public function testAnExceptionFromTheCallersIteratorIsKept(): void
    {
        $headers = (fn () => yield throw new \DomainException())();
        $this->expectException(\DomainException::class);
        self::verifier()->verify(self::BODY, $headers);
    }

    public function testDropsUnsetSecrets(): void
    {
        [$secret, $unset] = [self::SECRET, false];
        $verifier = new Verifier('emissornfe', [&$unset, null, '', 'current' => &$secret]);
        self::assertSame('1', $verifier->verify(self::BODY, sign($secret, self::BODY))->id);
        foreach ([false, null, [], [false, ' ']] as $secrets) {
            self::assertFails('invalid_config', fn () => new Verifier('emissornfe', $secrets));
        }
    }

    public function testVerifiesTheSignatureOfAnyBytes(): void
    {
        $body = "\xff\0\xfe";
        $header = 't=5,v1=' . hash_hmac('sha256', "5.$body", self::SECRET);
        self::assertSame($header, sign(self::SECRET, $body, now: 5));
        self::assertNull(self::verifier()->verifySignature($body, $header, now: 5));
        self::assertFails('signature_mismatch', fn () => self::verifier()->verifySignature("$body\0", $header, 5));
    }

    public function testANamedArgumentMaySkipAnother(): void
    {
        $verifier = new Verifier(secrets: self::SECRET, provider: 'emissornfe', maxBody: 2);
        $verifier->verifySignature(now: 300, headers: sign(self::SECRET, '{}', 0), body: '{}');
        self::assertFails('body_too_large', fn () => $verifier->verify('{ }', null));
    }

    public function testCountsArguments(): void
    {
        foreach ([[''], ['', '', 1, 1]] as $arguments) {
            $thrown = self::thrownBy(fn () => self::verifier()->verify(...$arguments));
            self::assertInstanceOf(\ArgumentCountError::class, $thrown);
        }
    }

    public function testAWrongTypeIsNamed(): void
    {
        foreach ([['id' => '1'], new \stdClass(), null, false, 1] as $body) {
            self::assertFails('body_not_raw', fn () => self::verifier()->verify($body, ''));
        }
        foreach ([1, true, new \stdClass(), [self::NAME => 1], [[self::NAME]]] as $headers) {
            self::assertFails('invalid_config', fn () => self::verifier()->verify('', $headers), 'headers');
        }
        foreach ([1, true, "\xff", [['nested']]] as $secrets) {
            self::assertFails('invalid_config', fn () => new Verifier('emitza', $secrets), 'a secret');
        }
        self::assertFails('invalid_config', fn () => new Verifier(null, 's'), 'provider');
        self::assertFails('invalid_config', fn () => new Verifier('emitza', 's', tolerance: false), 'tolerance');
        self::assertFails('invalid_config', fn () => new Verifier('emitza', 's', maxBody: '9'), 'max_body');
        self::assertFails('invalid_config', fn () => self::verifier()->verify('', '', now: '1'), 'now');
    }

    public function testExceptionsHaveTheirClassStatusAndPlace(): void
    {
        $refused = self::thrownBy(fn () => self::verifier()->verify('', ''));
        self::assertInstanceOf(VerificationException::class, $refused);
        self::assertSame([401, __FILE__], [$refused->getHttpStatus(), $refused->getFile()]);

        $misused = self::thrownBy(fn () => self::verifier()->verify([], ''));
        self::assertInstanceOf(ConfigException::class, $misused);
        self::assertSame(500, $misused->getHttpStatus());

        $made = new StoreException('down');
        self::assertSame(['store_unavailable', 503], [$made->getErrorCode(), $made->getHttpStatus()]);
    }

    public function testDumpsHoldNoSecret(): void
    {
        $verifier = self::verifier();
        ob_start();
        var_dump($verifier, (array) $verifier);
        print_r($verifier);
        var_export($verifier);
        self::assertStringNotContainsString(self::SECRET, ob_get_clean());
        $this->expectExceptionMessage('not allowed');
        serialize($verifier);
    }

    public function testStackTracesHoldNoSecret(): void
    {
        $calls = [
            fn () => new Verifier('other', self::SECRET),
            fn () => new Verifier('other', secrets: [self::SECRET]),
            fn () => self::verifier()->verify('', ['WEBHOOK_SECRET' => self::SECRET]),
            fn () => sign(self::SECRET, null),
            fn () => Testing::delivery('other', 'nfe.autorizada', self::SECRET),
        ];
        foreach ($calls as $call) {
            $arguments = print_r(self::thrownBy($call)->getTrace()[0]['args'], true);
            self::assertStringContainsString('SensitiveParameterValue', $arguments);
            self::assertStringNotContainsString(self::SECRET, $arguments);
        }
    }

    public function testCannotBeConstructedTwice(): void
    {
        self::assertFails('invalid_config', fn () => self::verifier()->__construct('emitza', 'other'));
    }
}

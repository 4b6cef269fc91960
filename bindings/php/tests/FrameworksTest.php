<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

use Closure;
use Fiscalhook\Receiver;
use Illuminate\Events\Dispatcher;
use Illuminate\Http\Request as LaravelRequest;
use Illuminate\Routing\Router;
use Nyholm\Psr7\Response;
use Nyholm\Psr7\ServerRequest;
use Symfony\Component\HttpFoundation\Request;

/** Each adapter is a closure that posts a body and its headers, and gives the status and the reply. */
final class FrameworksTest extends TestCase
{
    public static function adapters(): iterable
    {
        yield 'PSR-7' => [function (Receiver $hooks, $body, array $headers, ?Closure $account = null) {
            $request = new ServerRequest('POST', '/shop-1', $headers, $body);
            $response = $hooks->psr7($request, new Response(), $account);
            self::assertSame('application/json', $response->getHeaderLine('Content-Type'));
            return [$response->getStatusCode(), json_decode((string) $response->getBody())->outcome];
        }];
        yield 'Symfony' => [function (Receiver $hooks, $body, array $headers, ?Closure $account = null) {
            $response = $hooks->symfony(self::symfonyRequest($body, $headers), $account);
            return [$response->getStatusCode(), json_decode($response->getContent())->outcome];
        }];
        yield 'Laravel' => [function (Receiver $hooks, $body, array $headers, ?Closure $account = null) {
            $request = LaravelRequest::createFromBase(self::symfonyRequest($body, $headers));
            $router = new Router(new Dispatcher());
            $router->post('/{shop}', fn () => $hooks->symfony($request, $account));
            $response = $router->dispatch($request);
            return [$response->getStatusCode(), json_decode($response->getContent())->outcome];
        }];
    }

    /** @dataProvider adapters */
    public function testTheHandlerGetsTheBytesThatWereSigned(Closure $post): void
    {
        [$body, $headers] = self::delivery(data: ['ref' => 'ação/1', 'padding' => str_repeat('ç', 100_000)]);
        $hooks = $this->receiver()->on('*', fn ($event) => self::assertSame($body, $event->body));
        self::assertSame([200, 'handled'], $post($hooks, $body, $headers));
        self::assertSame([200, 'duplicate'], $post($hooks, $body, $headers));
        self::assertSame([401, 'signature_mismatch'], $post($hooks, "$body ", $headers));
        self::assertSame([401, 'missing_signature'], $post($hooks, '', []));
    }

    /** @dataProvider adapters */
    public function testALargeBodyIsRefused(Closure $post): void
    {
        $hooks = $this->receiver(maxBody: 100);
        self::assertSame([413, 'body_too_large'], $post($hooks, ...self::delivery()));
        self::assertSame([413, 'body_too_large'], $post($hooks, '{', ['Content-Length' => '10000000000']));
    }

    /** @dataProvider adapters */
    public function testABodyThatWasUsedUpNamesTheFix(Closure $post): void
    {
        $headers = self::delivery()[1] + ['Content-Length' => '760'];
        self::assertSame([500, 'body_not_raw'], $post($this->receiver(), '', $headers));
        self::assertStringContainsString('ahead of any parser', $this->logged());
    }

    /** @dataProvider adapters */
    public function testALostOrEncodedBodyIsNotBlamedOnTheSecret(Closure $post): void
    {
        [$body, $headers] = self::delivery();
        $bodies = ['missing' => '', 'compressed' => gzencode($body), 'base64' => base64_encode($body)];
        foreach ($bodies + ['form' => urlencode($body)] as $cause => $mangled) {
            self::assertSame([401, 'signature_mismatch'], $post($this->receiver(), $mangled, $headers));
            self::assertStringContainsString($cause, $this->logged());
            self::assertStringNotContainsString('secret', $this->logged());
        }
    }

    /** @dataProvider adapters */
    public function testTheAccountComesFromTheRequest(Closure $post): void
    {
        $hooks = $this->receiver(fn () => self::SECRET)
            ->on('*', fn ($event) => self::assertSame('shop-1', $event->account));
        $account = fn ($request) => basename((string) $request->getUri());
        self::assertSame([200, 'handled'], $post($hooks, ...self::delivery(), account: $account));
    }

    private static function symfonyRequest(string $body, array $headers): Request
    {
        $server = [];
        foreach ($headers as $name => $value) {
            $server[preg_replace('/^(?!CONTENT_)/', 'HTTP_', strtoupper(strtr($name, '-', '_')))] = $value;
        }
        return Request::create('/shop-1', 'POST', server: $server, content: $body);
    }
}

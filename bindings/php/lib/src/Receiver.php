<?php

declare(strict_types=1);

namespace Fiscalhook;

use Closure;
use Fiscalhook\Internal\Extension;
use Fiscalhook\Internal\Host;
use Fiscalhook\Internal\Log;
use Fiscalhook\Internal\Output;
use Fiscalhook\Internal\Psr15Handler;
use Fiscalhook\Internal\Reports;
use Fiscalhook\Internal\Request;
use Psr\Http\Message\ResponseFactoryInterface;
use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\ServerRequestInterface;
use Psr\Http\Server\RequestHandlerInterface;
use Psr\Log\LoggerInterface;
use SensitiveParameter;
use Symfony\Component\HttpFoundation\Request as SymfonyRequest;
use Symfony\Component\HttpFoundation\Response as SymfonyResponse;
use Throwable;

/**
 * Runs your handlers on each authentic event, at least once and never for two events of one note
 * at a time.
 *
 * In each adapter, `$account` is the account, or a closure from the request to it. It is required
 * with secrets by account, and refused with fixed ones.
 */
final class Receiver
{
    private readonly Engine $engine;
    private readonly Host $host;

    /**
     * The options from `$tolerance` to `$maxAttempts` are those of Verifier and Inbox.
     *
     * @param string $provider Such as `emissornfe`.
     * @param string|false|null|array<string|false|null>|Closure(string): mixed $secrets One, several
     *     during a rotation, or a closure that gives an account's, and null for an unknown account.
     * @param string|false|null $store Required: a SQLite file's path, `:memory:`, or a URL.
     * @param string|false|null|Closure(string): string $environment Required: `production`,
     *     `homologation` or `any`, or a closure that gives an account's.
     * @param bool $deferred Commits each event and answers at once, leaving the handlers to `work`.
     * @param string|null $header As for Verifier.
     * @param bool|null $oncePerState Makes a second event of a note's settled state a duplicate,
     *     whatever its id. That is the default, except for EmissorNFe and emitza.
     * @throws ConfigException
     */
    public function __construct(
        string $provider,
        #[SensitiveParameter] mixed $secrets,
        #[SensitiveParameter] string|false|null $store = null,
        Closure|string|false|null $environment = null,
        bool $deferred = false,
        int|float|null $tolerance = null,
        ?int $maxBody = null,
        ?string $namespace = null,
        int|float|null $lease = null,
        int|float|null $retention = null,
        ?int $maxAttempts = null,
        ?LoggerInterface $logger = null,
        ?string $header = null,
        ?bool $oncePerState = null,
    ) {
        // Only an object counts as a function: a secret may happen to be a function's name.
        $lookup = is_object($secrets) && is_callable($secrets) ? $secrets(...) : null;
        $reports = new Reports(new Log($logger));
        $this->host = new Host($reports, $lookup, $environment instanceof Closure ? $environment : null);
        try {
            Extension::check();
            $this->engine = new Engine(
                $provider,
                $secrets,
                $lookup !== null,
                $store,
                $environment,
                $environment instanceof Closure,
                $header,
                $oncePerState,
                $deferred,
                $tolerance,
                $maxBody,
                $namespace,
                $lease,
                $retention,
                $maxAttempts,
            );
        } catch (Throwable $error) {
            Output::expectWithoutReceiver();
            throw $error;
        }
        Output::expect($this->engine);
    }

    /**
     * Adds a handler for a kind, a wire type or `*`. It fails by throwing.
     *
     * @param callable(Event): mixed $handler
     * @throws ConfigException
     */
    public function on(string $name, callable $handler, bool $includeStale = false): self
    {
        $this->engine->on($name, $includeStale, (new \ReflectionFunction($handler(...)))->isGenerator());
        $this->host->handlers[] = $handler;
        return $this;
    }

    /**
     * Adds an observer, which is told how each delivery and each attempt ended. If it throws, that
     * is logged and changes nothing.
     *
     * @param callable(Observation): mixed $observer
     */
    public function observe(callable $observer): self
    {
        $this->host->reports->observers[] = $observer;
        return $this;
    }

    /**
     * Takes a delivery, and returns the response to give, for a failure too.
     *
     * @param string $body The bytes as they arrived.
     * @param iterable<mixed>|string|false|null $headers As for `Verifier::verify`.
     * @throws ConfigException For an account beside fixed secrets.
     */
    public function handle(
        mixed $body,
        #[SensitiveParameter] mixed $headers,
        ?string $account = null,
        int|float|null $now = null,
    ): Reply {
        $findAccount = $account === null ? null : fn (): string => $account;
        return Output::guard(fn (): Reply => $this->receive($body, $headers, $findAccount, $now));
    }

    /**
     * Takes a note that you fetched from the provider's API, and handles it if its state is news.
     * Nothing authenticates the note, so it must not come from a request.
     *
     * @param string $note The query's answer, before any parsing.
     * @param string|null $kind For a note whose status is absent or unknown.
     * @throws FiscalhookException If the note or an argument cannot be used.
     */
    public function reconcile(mixed $note, ?string $kind = null, ?string $account = null): Reply
    {
        return $this->host->drive($this->engine->query($note, $kind, $account));
    }

    /**
     * Plain PHP: reads the current request, and writes the response.
     *
     * @param string|Closure(array<string, mixed>): ?string|null $account A closure is given `$_SERVER`.
     * @throws ConfigException
     */
    public function respond(Closure|string|null $account = null): void
    {
        // With display_errors on, an uncaught exception would go out as 200.
        Output::setStatus(500);
        if (headers_sent($file, $line)) {
            $message = "respond() could not set the status: remove the output at $file:$line";
            $this->host->reports->log->write('error', $message);
        }
        Output::send($this->answer(Request::fromGlobals(), $account));
    }

    /**
     * Symfony and Laravel: answers an HttpFoundation request.
     *
     * @param string|Closure(SymfonyRequest): ?string|null $account
     * @throws ConfigException
     */
    public function symfony(
        #[SensitiveParameter] SymfonyRequest $request,
        Closure|string|null $account = null,
    ): SymfonyResponse {
        $reply = $this->answer(Request::fromSymfony($request), $account);
        return new SymfonyResponse($reply->body, $reply->status, $reply->headers);
    }

    /**
     * PSR-7: answers a request by filling in an empty response.
     *
     * @param string|Closure(ServerRequestInterface): ?string|null $account
     * @throws ConfigException
     */
    public function psr7(
        #[SensitiveParameter] ServerRequestInterface $request,
        ResponseInterface $response,
        Closure|string|null $account = null,
    ): ResponseInterface {
        $reply = $this->answer(Request::fromPsr7($request), $account);
        foreach ($reply->headers as $name => $value) {
            $response = $response->withHeader($name, $value);
        }
        $response->getBody()->write($reply->body);
        return $response->withStatus($reply->status);
    }

    /**
     * PSR-15: a request handler to put on a route.
     *
     * @param string|Closure(ServerRequestInterface): ?string|null $account
     * @throws ConfigException
     */
    public function psr15(
        ResponseFactoryInterface $responseFactory,
        Closure|string|null $account = null,
    ): RequestHandlerInterface {
        $this->engine->checkAccounts($account !== null);
        return new Psr15Handler(
            fn (#[SensitiveParameter] ServerRequestInterface $request): ResponseInterface
                => $this->psr7($request, $responseFactory->createResponse(), $account),
        );
    }

    /**
     * `Fiscalhook\work` on this receiver alone.
     *
     * @param (Closure(): bool)|null $stop
     * @throws ConfigException
     * @throws StoreException Only with `$untilIdle`: otherwise an outage is waited out.
     */
    public function work(
        bool $untilIdle = false,
        int|float|null $maxSeconds = null,
        ?Closure $stop = null,
        bool $signals = true,
    ): Summary {
        return work([$this], $untilIdle, $maxSeconds, $stop, $signals);
    }

    /**
     * Moves the clock of a `:memory:` store forward, so that a test need not sleep.
     *
     * @throws ConfigException
     */
    public function advanceClock(int|float $seconds): void
    {
        $this->engine->advanceClock($seconds);
    }

    /**
     * A dump of a closure would show the secrets that it captured.
     *
     * @return array<string, int>
     */
    public function __debugInfo(): array
    {
        return ['handlers' => count($this->host->handlers)];
    }

    private function answer(#[SensitiveParameter] Request $request, Closure|string|null $account): Reply
    {
        return Output::guard(function () use ($request, $account): Reply {
            $this->engine->checkAccounts($account !== null);
            $body = $request->read($this->engine->refuseSize(...));
            if ($body instanceof Task) {
                return $this->host->drive($body);
            }
            $findAccount = fn (): mixed => $account instanceof Closure ? $account($request->original) : $account;
            return $this->receive($body, $request->headers, $account === null ? null : $findAccount, null);
        });
    }

    private function receive(
        mixed $body,
        #[SensitiveParameter] mixed $headers,
        #[SensitiveParameter] ?Closure $findAccount,
        int|float|null $now,
    ): Reply {
        return $this->host->drive($this->engine->delivery($body, $headers, $findAccount !== null, $now), $findAccount);
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;
use Fiscalhook\Task;
use Psr\Http\Message\ServerRequestInterface;
use Symfony\Component\HttpFoundation\Request as SymfonyRequest;

/**
 * What a receiver needs from a request, whichever framework it came through.
 *
 * @internal
 */
final class Request
{
    private const CHUNK = 65536;

    /**
     * @param mixed $original What the user's function for the account is given.
     * @param array<string, mixed> $headers
     * @param bool $parsed Whether a parser found something in the body.
     * @param iterable<string> $chunks The body, read only on demand.
     */
    private function __construct(
        public readonly mixed $original,
        public readonly array $headers,
        private readonly int $declaredLength,
        private readonly bool $parsed,
        private readonly iterable $chunks,
    ) {
    }

    public static function fromGlobals(): self
    {
        $chunks = self::chunksOf(fopen('php://input', 'rb'));
        return new self($_SERVER, $_SERVER, (int) ($_SERVER['CONTENT_LENGTH'] ?? 0), $_POST || $_FILES, $chunks);
    }

    public static function fromSymfony(SymfonyRequest $request): self
    {
        $length = (int) $request->headers->get('Content-Length');
        $parsed = $request->request->count() > 0 || $request->files->count() > 0;
        $chunks = self::chunksOf($request->getContent(true));
        return new self($request, $request->headers->all(), $length, $parsed, $chunks);
    }

    public static function fromPsr7(ServerRequestInterface $request): self
    {
        $chunks = static function () use ($request): iterable {
            $stream = $request->getBody();
            if ($stream->isSeekable()) {
                $stream->rewind();
            }
            while ($stream->isReadable() && ($chunk = $stream->read(self::CHUNK)) !== '') {
                yield $chunk;
            }
        };
        $length = (int) $request->getHeaderLine('Content-Length');
        return new self($request, $request->getHeaders(), $length, (bool) $request->getParsedBody(), $chunks());
    }

    /**
     * Reads the body, for as long as `$refuseSize` has no objection.
     *
     * @param Closure(int): ?Task $refuseSize
     * @return string|Task|null The body, the refusal, or null if a parser used the
     *     body up, as PHP itself does with multipart.
     */
    public function read(Closure $refuseSize): string|Task|null
    {
        if ($refusal = $refuseSize($this->declaredLength)) {
            return $refusal;
        }
        $body = '';
        foreach ($this->chunks as $chunk) {
            $body .= $chunk;
            if ($refusal = $refuseSize(strlen($body))) {
                return $refusal;
            }
        }
        return $body === '' && ($this->parsed || $this->declaredLength > 0) ? null : $body;
    }

    /**
     * @param resource $stream
     * @return iterable<string>
     */
    private static function chunksOf(mixed $stream): iterable
    {
        while (($chunk = (string) fread($stream, self::CHUNK)) !== '') {
            yield $chunk;
        }
    }
}

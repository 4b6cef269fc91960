<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;
use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\ServerRequestInterface;
use Psr\Http\Server\RequestHandlerInterface;

/** @internal */
final class Psr15Handler implements RequestHandlerInterface
{
    /** @param Closure(ServerRequestInterface): ResponseInterface $answer */
    public function __construct(private readonly Closure $answer)
    {
    }

    public function handle(#[\SensitiveParameter] ServerRequestInterface $request): ResponseInterface
    {
        return ($this->answer)($request);
    }
}

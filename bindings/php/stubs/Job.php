<?php

declare(strict_types=1);

namespace Fiscalhook;

/** @internal A claimed event on its way through a Receiver's handlers. */
final class Job
{
    public readonly Event $event;

    /** @var list<int> The routes to run, numbered in the order of `Engine::on`. */
    public readonly array $handlers;

    private function __construct()
    {
    }

    /** @return array<string, mixed> A report, as in Engine. */
    public function finish(mixed $error): array
    {
    }
}

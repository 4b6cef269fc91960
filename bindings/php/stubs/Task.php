<?php

declare(strict_types=1);

namespace Fiscalhook;

/** @internal One delivery, or one attempt of a worker. It says what the library must do next. */
final class Task
{
    private function __construct()
    {
    }

    /** @return array{string, mixed} The step's name and its argument. */
    public function next(): array
    {
    }

    public function callStore(): void
    {
    }

    public function foundAccount(mixed $account): void
    {
    }

    public function foundSecrets(#[\SensitiveParameter] mixed $secrets): void
    {
    }

    public function foundEnvironment(mixed $name): void
    {
    }

    public function handled(): void
    {
    }

    public function failed(mixed $error, mixed $trace, mixed $number): void
    {
    }

    public function putOff(mixed $seconds): void
    {
    }
}

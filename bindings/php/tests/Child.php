<?php

declare(strict_types=1);

namespace Fiscalhook\Tests;

/** Another PHP process with the extension. It is killed when this object goes. */
final class Child
{
    /** @var resource */
    private mixed $process;
    private string $log;

    public function __construct(string ...$arguments)
    {
        $extension = getenv('FISCALHOOK_TEST_EXTENSION') ?: __DIR__ . '/../../../dist/fiscalhook.so';
        $settings = ['-d', "extension=$extension", '-d', 'include_path=' . get_include_path()];
        $this->log = tempnam(sys_get_temp_dir(), 'fiscalhook-');
        $files = [['file', '/dev/null', 'r'], ['file', $this->log, 'a'], ['file', $this->log, 'a']];
        $this->process = proc_open([PHP_BINARY, ...$settings, ...$arguments], $files, $pipes);
    }

    public function __destruct()
    {
        proc_get_status($this->process)['running'] && $this->signal(SIGKILL);
        proc_close($this->process);
        unlink($this->log);
    }

    public function output(): string
    {
        return file_get_contents($this->log);
    }

    public function signal(int $signal): void
    {
        proc_terminate($this->process, $signal);
    }

    public function waitFor(string $text): void
    {
        $this->waitUntil(fn () => str_contains($this->output(), $text));
    }

    /** Waits for its end, and gives its exit status, or minus the signal that killed it. */
    public function end(): int
    {
        $this->waitUntil(function () use (&$status) {
            return !($status = proc_get_status($this->process))['running'];
        });
        return $status['signaled'] ? -$status['termsig'] : $status['exitcode'];
    }

    public function waitUntil(callable $condition): void
    {
        for ($deadline = time() + 60; !$condition(); usleep(10_000)) {
            time() < $deadline || throw new \RuntimeException("gave up waiting, after: {$this->output()}");
        }
    }
}

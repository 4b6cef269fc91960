<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Psr\Log\LoggerInterface;
use Throwable;

/**
 * Writes the core's lines to a PSR-3 logger, or else to PHP's error log.
 *
 * @internal
 */
final class Log
{
    public function __construct(private readonly ?LoggerInterface $logger)
    {
    }

    public function write(string $level, string $message, ?Throwable $error = null): void
    {
        try {
            if ($this->logger) {
                $this->logger->log($level, $message, $error ? ['exception' => $error] : []);
                return;
            }
        } catch (Throwable) {
            // A broken logger must not change the reply, so the line goes to the error log.
        }
        if ($level !== 'info') {
            error_log("fiscalhook $level: $message");
        }
    }

    /** One line, without messages or arguments: they may hold a secret or an event's line breaks. */
    public static function trace(Throwable $error): string
    {
        $trace = get_debug_type($error) . " at {$error->getFile()}:{$error->getLine()}";
        foreach ($error->getTrace() as $frame) {
            $trace .= isset($frame['file']) ? " < {$frame['file']}:{$frame['line']}" : '';
        }
        $previous = $error->getPrevious();
        return addcslashes($trace, "\0..\37") . ($previous ? '; caused by ' . self::trace($previous) : '');
    }
}

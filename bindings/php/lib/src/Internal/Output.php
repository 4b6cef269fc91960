<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;
use Fiscalhook\Connection;
use Fiscalhook\Engine;
use Fiscalhook\Reply;

/**
 * Keeps PHP's own response from acknowledging an event that was lost.
 *
 * That response is 200 unless told otherwise, and its status goes out with the first output: a
 * blank line after a closing tag, or the text of a fatal error. So the output of a request that
 * looks like a delivery is held back, and its status is 500 until there is a reply. Other requests
 * are left alone.
 *
 * @internal
 */
final class Output
{
    private const FATAL = E_ERROR | E_PARSE | E_CORE_ERROR | E_COMPILE_ERROR | E_USER_ERROR | E_RECOVERABLE_ERROR;

    private static bool $holding = false;

    /** Whether the request has the header of a Receiver that was made. */
    private static bool $hasReceiversHeader = false;

    /** Whether the request has been given to a receiver. */
    private static bool $received = false;

    /** Whether the response must fail if the script ends here. */
    private static bool $unfinished = false;

    /** Called when the library is loaded. */
    public static function watch(): void
    {
        // A page that streams its answer would be held up, and no provider asks for a stream.
        $wantsStream = str_contains($_SERVER['HTTP_ACCEPT'] ?? '', 'event-stream');
        if (!$wantsStream && self::isPostWith('SIGNATURE|AUTHORIZATION|(?<!SRF_)TOKEN')) {
            self::hold();
        }
    }

    /** Holds back the output until the script ends, so that a fatal error can still be a 500. */
    private static function hold(): void
    {
        if (PHP_SAPI === 'cli' || self::$holding) {
            return;
        }
        self::$holding = true;
        register_shutdown_function(static function (): void {
            if (self::$unfinished || (error_get_last()['type'] ?? 0) & self::FATAL) {
                self::conclude(500);
            }
        });
        ob_start();
    }

    /**
     * Called when a Receiver is made. If the request is its provider's delivery, a script that
     * exits without answering gives 500. A status that the script sets afterwards stands.
     */
    public static function expect(Engine $engine): void
    {
        $likeness = self::isPost() ? $engine->likeness($_SERVER) : 'unlike';
        if ($likeness !== 'unlike') {
            self::$hasReceiversHeader = true;
            self::hold();
        }
        if ($likeness === 'certain') {
            self::failUntilAnswered();
        }
    }

    /** Called when making a Receiver throws. If nothing catches that, any request gives 500. */
    public static function expectWithoutReceiver(): void
    {
        self::hold();
        if (self::isPostWith('SIGNATURE')) {
            self::failUntilAnswered();
        }
    }

    /**
     * Runs `$work` with its output dropped. If the script ends in there, the response fails.
     *
     * @param Closure(): Reply $work
     */
    public static function guard(Closure $work): Reply
    {
        if (PHP_SAPI === 'cli') {
            return $work();
        }
        self::$received = self::$unfinished = true;
        [$status, $level] = [http_response_code(), ob_get_level()];
        self::setStatus(500);
        // PHP calls this last of all, so it overrules a status that a handler set before its exit.
        ob_start(static function (): string {
            self::setStatus(500);
            return '';
        });
        try {
            return $reply = $work();
        } finally {
            for ($open = ob_get_level(); $open > $level; $open--) {
                ob_end_clean();
            }
            self::$unfinished = false;
            // A page may also pass on a delivery that it had stored. That page keeps its own status.
            self::mayBeDelivery() ? self::conclude($reply->status ?? 500) : self::setStatus($status ?: 200);
        }
    }

    public static function send(Reply $reply): void
    {
        if (!headers_sent()) {
            self::setStatus($reply->status);
            foreach ($reply->headers as $name => $value) {
                header("$name: $value");
            }
        }
        echo $reply->body;
    }

    /** `http_response_code` would lose to an earlier `HTTP/1.1 200` line, or `Status` header. */
    public static function setStatus(int $status): void
    {
        if (!headers_sent()) {
            header("Status: $status", true, $status);
            header_remove('Status');
        }
    }

    /** Sets the status. If a success has gone out in place of a failure, it breaks the connection. */
    private static function conclude(int $status): void
    {
        self::setStatus($status);
        $sentSuccess = headers_sent() && http_response_code() < 300;
        if ($status >= 300 && $sentSuccess && self::mayBeDelivery() && class_exists(Connection::class, false)) {
            // An FPM worker has one connection, which is the web server's and not the client's.
            Connection::reset(PHP_SAPI === 'fpm-fcgi' ? null : (int) ($_SERVER['REMOTE_PORT'] ?? 0));
        }
    }

    private static function failUntilAnswered(): void
    {
        if (!self::$received) {
            self::setStatus(500);
            self::$unfinished = headers_sent();
        }
    }

    private static function mayBeDelivery(): bool
    {
        return self::$hasReceiversHeader || self::isPostWith('SIGNATURE');
    }

    /** This must work without the extension, so it cannot ask for the providers' own headers. */
    private static function isPostWith(string $wordInHeaderName): bool
    {
        return self::isPost() && preg_grep("/^HTTP_.*($wordInHeaderName)/", array_keys($_SERVER));
    }

    private static function isPost(): bool
    {
        return PHP_SAPI !== 'cli' && ($_SERVER['REQUEST_METHOD'] ?? '') === 'POST';
    }
}

<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;
use Fiscalhook\Connection;
use Fiscalhook\Reply;
use Fiscalhook\VerificationException;
use Fiscalhook\Verifier;
use Throwable;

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

    /** Whether the request has been given to a receiver. */
    private static bool $received = false;

    /** Whether the response must fail if the script ends here. */
    private static bool $unfinished = false;

    /** Called when the library is loaded. */
    public static function watch(): void
    {
        if (self::isSignedPost()) {
            self::hold();
        }
    }

    /** Holds back the output until the script ends, so that a fatal error can still be a 500. */
    public static function hold(): void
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
    public static function expect(string $provider): void
    {
        if (!self::$received && self::isSignedPost() && self::isSignedAs($provider)) {
            self::setStatus(500);
            self::$unfinished = headers_sent();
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
            self::isSignedPost() ? self::conclude($reply->status ?? 500) : self::setStatus($status ?: 200);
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
        if ($status >= 300 && $sentSuccess && self::isSignedPost() && class_exists(Connection::class, false)) {
            // An FPM worker has one connection, which is the web server's and not the client's.
            Connection::reset(PHP_SAPI === 'fpm-fcgi' ? null : (int) ($_SERVER['REMOTE_PORT'] ?? 0));
        }
    }

    /** This must work without the extension, so it cannot ask for the providers' own headers. */
    private static function isSignedPost(): bool
    {
        return PHP_SAPI !== 'cli'
            && ($_SERVER['REQUEST_METHOD'] ?? '') === 'POST'
            && preg_grep('/^HTTP_.*SIGNATURE/', array_keys($_SERVER));
    }

    /** Whether the signature has this provider's form. A site may take other services' webhooks too. */
    private static function isSignedAs(string $provider): bool
    {
        try {
            (new Verifier($provider, 'any secret'))->verify('', $_SERVER);
        } catch (VerificationException $refusal) {
            return !in_array($refusal->getErrorCode(), ['missing_signature', 'malformed_signature'], true);
        } catch (Throwable) {
            // The extension is missing or the provider misspelt, which the Receiver is about to say.
        }
        return true;
    }
}

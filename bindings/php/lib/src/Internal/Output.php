<?php

declare(strict_types=1);

namespace Fiscalhook\Internal;

use Closure;
use Fiscalhook\Reply;

/**
 * PHP's own response, which is 200 unless told otherwise, and goes out at the first `echo`.
 *
 * @internal
 */
final class Output
{
    /**
     * Runs `$work` with its output dropped. If the script ends in there, the response is a 500.
     *
     * @param Closure(): Reply $work
     */
    public static function guard(Closure $work): Reply
    {
        if (PHP_SAPI === 'cli' || headers_sent()) {
            return $work();
        }
        [$status, $level] = [http_response_code(), ob_get_level()];
        self::setStatus(500);
        // PHP calls this last of all, so it overrules a status that a handler set before its exit.
        ob_start(static function (): string {
            self::setStatus(500);
            return '';
        });
        try {
            return $work();
        } finally {
            for ($open = ob_get_level(); $open > $level; $open--) {
                ob_end_clean();
            }
            self::setStatus($status ?: 200);
        }
    }

    /** Returns false if it is too late to set the status. */
    public static function send(Reply $reply): bool
    {
        $inTime = !headers_sent();
        if ($inTime) {
            self::setStatus($reply->status);
            foreach ($reply->headers as $name => $value) {
                header("$name: $value");
            }
        }
        echo $reply->body;
        return $inTime;
    }

    /** `http_response_code` would lose to an earlier `HTTP/1.1 200` line, or `Status` header. */
    public static function setStatus(int $status): void
    {
        if (!headers_sent()) {
            header("Status: $status", true, $status);
            header_remove('Status');
        }
    }
}

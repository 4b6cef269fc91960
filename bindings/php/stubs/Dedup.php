<?php

declare(strict_types=1);

namespace Fiscalhook;

/** Remembers which events are done or being handled, for programs with their own loop. */
final class Dedup
{
    /**
     * Nothing is opened until the first claim. Connections then last as long as the PHP process.
     *
     * @param string $store A SQLite file's path, `:memory:`, or a PostgreSQL, MySQL or Redis URL.
     * @param string|null $namespace Keeps applications on one store apart. The default is `default`.
     * @param int|float|null $lease Seconds that a claim lasts. The default is 300.
     * @param int|float|null $retention Seconds that an event is remembered. The default is 35 days.
     * @throws ConfigException
     */
    public function __construct(
        #[\SensitiveParameter] mixed $store,
        mixed $namespace = null,
        mixed $lease = null,
        mixed $retention = null,
    ) {
    }

    /**
     * Asks for the right to handle an event. Answer 2xx only if it is `done`, or after `complete`.
     *
     * @param Event $event
     * @param string|null $account
     * @throws StoreException
     */
    public function claim(mixed $event, mixed $account = null): Claim
    {
    }
}

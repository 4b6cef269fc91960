<?php

declare(strict_types=1);

namespace Fiscalhook;

/** Keeps verified events until a worker has handled them. Each method may throw StoreException. */
final class Inbox
{
    /**
     * @param string $store A SQLite file's path or a PostgreSQL or MySQL URL.
     * @param string|null $namespace As for Dedup, like the next two.
     * @param int|float|null $lease
     * @param int|float|null $retention
     * @param int|null $maxAttempts After this many an event is dead. The default is 10.
     * @throws ConfigException
     */
    public function __construct(
        #[\SensitiveParameter] mixed $store,
        mixed $namespace = null,
        mixed $lease = null,
        mixed $retention = null,
        mixed $maxAttempts = null,
    ) {
    }

    /**
     * Commits an event. Whichever the result, it is then safe to answer 2xx.
     *
     * @param Event $event
     * @param string|null $account
     * @return 'queued'|'duplicate'
     */
    public function put(mixed $event, mixed $account = null): string
    {
    }

    /** Claims an event that is due, if there is one. */
    public function next(): ?Claim
    {
    }

    /**
     * Lists stored events in their order of arrival.
     *
     * @param 'waiting'|'held'|'dead'|'done'|'unmatched'|null $state
     * @param string|null $type
     * @param string|null $ref
     * @param string|null $id
     * @param int|null $after The position of the last entry of the page before.
     * @param int|null $limit The default is 100.
     * @param string|null $account
     * @return list<Entry>
     */
    public function list(
        mixed $state = null,
        mixed $type = null,
        mixed $ref = null,
        mixed $id = null,
        mixed $after = null,
        mixed $limit = null,
        mixed $account = null,
    ): array {
    }

    /**
     * What became of each event with this reference, in order of arrival.
     *
     * @param string $ref
     * @param string|null $account With none, it gives those of every account.
     * @return list<HistoryEntry>
     */
    public function history(mixed $ref, mixed $account = null): array
    {
    }

    /**
     * Erases the events with this reference, and returns their number. Only digests stay, so that a
     * resend is a duplicate. An event that was still waiting is never handled.
     *
     * @param string $ref
     * @param string|null $account Required if several accounts have the reference.
     */
    public function erase(mixed $ref, mixed $account = null): int
    {
    }

    /**
     * `erase` for every event of an account.
     *
     * @param string $account
     */
    public function eraseAccount(mixed $account): int
    {
    }

    /**
     * Makes a stored event due now, with all its attempts. False if it is not stored, or is held.
     *
     * @param Event $event
     */
    public function replay(mixed $event): bool
    {
    }

    /**
     * Forgets a stored event. False if it is not stored, or is held.
     *
     * @param Event $event
     */
    public function remove(mixed $event): bool
    {
    }

    /**
     * @return array{waiting: int, held: int, dead: int, done: int, unmatched: int, due: int,
     *     oldestWaitingAge: ?float, oldestDueAge: ?float}
     */
    public function counts(): array
    {
    }
}

-- Each statement commits by itself, so each must be safe to repeat. Times are Unix milliseconds.
-- States are 0 waiting, 1 held, 2 dead, 3 done and 4 unmatched. Text is kept as bytes, which no
-- collation folds or pads.
CREATE TABLE IF NOT EXISTS fiscalhook_events (
    position    BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    `key`       VARBINARY(64) NOT NULL,
    state       TINYINT NOT NULL,
    token       BIGINT NOT NULL,
    attempts    BIGINT NOT NULL,
    due_at      BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL,
    put_off_at  BIGINT NOT NULL DEFAULT 0,
    ending      BIGINT NOT NULL DEFAULT 0,
    is_query    TINYINT NOT NULL DEFAULT 0,
    kind        VARBINARY(64),
    received_at BIGINT NOT NULL,
    namespace   VARBINARY(400) NOT NULL,
    provider    VARBINARY(64) NOT NULL,
    note        VARBINARY(64),
    version     BIGINT,
    signed_at   BIGINT NOT NULL,
    checksum    BIGINT,
    account     LONGBLOB NOT NULL,
    id          LONGBLOB NOT NULL,
    type        LONGBLOB NOT NULL,
    ref         LONGBLOB,
    note_id     LONGBLOB,
    last_error  BLOB,
    body        LONGBLOB,

    -- There are no partial indexes, so each of these is NULL in the rows that its index is not for.
    queued_in VARBINARY(400) AS (IF(body IS NOT NULL AND state IN (0, 1), namespace, NULL)) STORED,
    queue_key VARBINARY(64) AS (IF(body IS NOT NULL AND state IN (0, 1), COALESCE(note, `key`), NULL)) STORED,
    unfinished_note VARBINARY(64) AS (IF(body IS NOT NULL AND state < 3, note, NULL)) STORED,
    sweep_at BIGINT AS (IF(body IS NULL OR state >= 3, expires_at, NULL)) STORED,
    retry_at BIGINT AS (IF(body IS NOT NULL AND state = 0 AND (attempts > 0 OR put_off_at > 0), due_at, NULL)) STORED,
    dead_account VARBINARY(8) AS (IF(body IS NOT NULL AND state = 2, UNHEX(LEFT(SHA2(account, 256), 16)), NULL)) STORED,
    -- A history is found by its reference, or by the provider's id for a note that has none.
    reference VARBINARY(64) AS (LEFT(COALESCE(note_id, ref), 64)) STORED,
    -- An event with no version sorts last, out of the way of a search for the lowest.
    sort_version BIGINT AS (COALESCE(version, 9223372036854775807)) STORED,

    UNIQUE KEY by_key (`key`),
    KEY queued (queued_in, state, received_at),
    KEY of_note (queue_key, due_at),
    KEY unfinished (unfinished_note, sort_version),
    -- It also finds an account's dead events, which have no `retry_at`. That saves every write an index.
    KEY retry (retry_at, namespace, dead_account),
    KEY by_reference (reference),
    KEY expiry (sweep_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS fiscalhook_notes (
    `key`      VARBINARY(128) NOT NULL PRIMARY KEY,
    mark       BIGINT NOT NULL,
    token      BIGINT NOT NULL,
    held_until BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    KEY expiry (expires_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- One row for each note that has a waiting or held event, or for such an event that has no note.
-- `position` is that of its event that falls due first. It is ready then, or when the note's lease
-- ends. So a worker never reads past events that it may not take. `account` is a digest.
CREATE TABLE IF NOT EXISTS fiscalhook_queue (
    `key`     VARBINARY(64) NOT NULL PRIMARY KEY,
    namespace VARBINARY(400) NOT NULL,
    provider  VARBINARY(64) NOT NULL,
    account   BIGINT NOT NULL,
    ready_at  BIGINT NOT NULL,
    position  BIGINT NOT NULL,
    KEY ready (namespace, provider, ready_at, position),
    KEY of_account (namespace, provider, account, ready_at, position)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- How many events with a body are in each state. A finished event is counted under the hour in
-- which it expires, so a count can leave out what has expired and is not yet swept. The others
-- never expire, and are under the hour 2^53. A count is the sum of its slots, so that writers
-- seldom wait for each other.
CREATE TABLE IF NOT EXISTS fiscalhook_counts (
    namespace VARBINARY(400) NOT NULL,
    hour      BIGINT NOT NULL,
    state     TINYINT NOT NULL,
    slot      TINYINT NOT NULL,
    total     BIGINT NOT NULL,
    PRIMARY KEY (namespace, hour, state, slot),
    KEY expiry (hour)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

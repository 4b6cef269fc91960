-- Times are Unix milliseconds. States are 0 waiting, 1 held, 2 dead, 3 done and 4 unmatched.
-- An event's own text is kept as bytes, since it may hold anything.
CREATE TABLE fiscalhook_events (
    position    INTEGER PRIMARY KEY,
    key         BLOB NOT NULL UNIQUE,
    state       INTEGER NOT NULL,
    token       INTEGER NOT NULL,
    attempts    INTEGER NOT NULL,
    due_at      INTEGER NOT NULL,
    expires_at  INTEGER NOT NULL,
    received_at INTEGER NOT NULL,
    namespace   TEXT NOT NULL,
    provider    TEXT NOT NULL,
    note        BLOB,
    version     INTEGER,
    signed_at   INTEGER NOT NULL,
    account     BLOB NOT NULL,
    id          BLOB NOT NULL,
    type        BLOB NOT NULL,
    ref         BLOB,
    last_error  TEXT,
    body        BLOB
) STRICT;

CREATE INDEX fiscalhook_events_due ON fiscalhook_events (namespace, provider, due_at)
    WHERE body IS NOT NULL AND state < 2;
CREATE INDEX fiscalhook_events_unfinished ON fiscalhook_events (note, version)
    WHERE body IS NOT NULL AND state < 3;
CREATE INDEX fiscalhook_events_expiry ON fiscalhook_events (expires_at)
    WHERE body IS NULL OR state >= 3;

CREATE TABLE fiscalhook_notes (
    key        BLOB PRIMARY KEY,
    mark       INTEGER NOT NULL,
    token      INTEGER NOT NULL,
    held_until INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX fiscalhook_notes_expiry ON fiscalhook_notes (expires_at);

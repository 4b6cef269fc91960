-- Times are Unix milliseconds.
CREATE TABLE fiscalhook_endpoints (
    position    INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    provider    TEXT NOT NULL,
    account     TEXT NOT NULL,
    url         TEXT NOT NULL,
    -- Types between commas, as in ",nfe.denied,nfe.failed,". Null means all.
    events      TEXT,
    issuer_cnpj TEXT,
    description TEXT,
    active      INTEGER NOT NULL,
    -- The first byte is 0 for plain text, and 1 for a nonce and XChaCha20-Poly1305.
    secret      BLOB NOT NULL,
    created_at  INTEGER NOT NULL
) STRICT;

CREATE INDEX fiscalhook_endpoints_account ON fiscalhook_endpoints (provider, account);

CREATE TABLE fiscalhook_outbox (
    position     INTEGER PRIMARY KEY,
    provider     TEXT NOT NULL,
    account      TEXT NOT NULL,
    id           TEXT NOT NULL,
    type         TEXT NOT NULL,
    -- Tells the call that stored the event from those that repeat its id.
    token        INTEGER NOT NULL,
    published_at INTEGER NOT NULL,
    body         BLOB NOT NULL,
    UNIQUE (provider, account, id)
) STRICT;

CREATE INDEX fiscalhook_outbox_age ON fiscalhook_outbox (published_at);

-- Statuses are 0 pending, 1 delivered and 2 failed.
CREATE TABLE fiscalhook_deliveries (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    endpoint      TEXT NOT NULL,
    event         INTEGER NOT NULL,
    status        INTEGER NOT NULL DEFAULT 0,
    attempts      INTEGER NOT NULL DEFAULT 0,
    -- The fencing token of the attempt under way, or 0.
    token         INTEGER NOT NULL DEFAULT 0,
    -- When it is due, when its lease ends, or when it was finished.
    due_at        INTEGER NOT NULL,
    created_at    INTEGER NOT NULL,
    last_status   INTEGER,
    last_error    TEXT,
    last_response TEXT
) STRICT;

CREATE INDEX fiscalhook_deliveries_due ON fiscalhook_deliveries (endpoint, due_at) WHERE status = 0;
CREATE INDEX fiscalhook_deliveries_expiry ON fiscalhook_deliveries (due_at) WHERE status > 0;
CREATE INDEX fiscalhook_deliveries_history ON fiscalhook_deliveries (endpoint);
CREATE INDEX fiscalhook_deliveries_event ON fiscalhook_deliveries (event);

-- The columns mean what they mean in sqlite-1.sql.
CREATE TABLE fiscalhook_endpoints (
    position    bigint GENERATED ALWAYS AS IDENTITY,
    active      bigint NOT NULL,
    created_at  bigint NOT NULL,
    id          text COLLATE "C" PRIMARY KEY,
    provider    text COLLATE "C" NOT NULL,
    account     text COLLATE "C" NOT NULL,
    url         text NOT NULL,
    events      text,
    issuer_cnpj text,
    description text,
    secret      bytea NOT NULL
);

CREATE INDEX fiscalhook_endpoints_account ON fiscalhook_endpoints (provider, account);

CREATE TABLE fiscalhook_outbox (
    position     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    token        bigint NOT NULL,
    published_at bigint NOT NULL,
    provider     text COLLATE "C" NOT NULL,
    account      text COLLATE "C" NOT NULL,
    id           text COLLATE "C" NOT NULL,
    type         text NOT NULL,
    body         bytea NOT NULL,
    UNIQUE (provider, account, id)
);

CREATE INDEX fiscalhook_outbox_age ON fiscalhook_outbox (published_at);

CREATE TABLE fiscalhook_deliveries (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    event         bigint NOT NULL REFERENCES fiscalhook_outbox,
    status        bigint NOT NULL DEFAULT 0,
    attempts      bigint NOT NULL DEFAULT 0,
    token         bigint NOT NULL DEFAULT 0,
    due_at        bigint NOT NULL,
    created_at    bigint NOT NULL,
    last_status   bigint,
    endpoint      text COLLATE "C" NOT NULL REFERENCES fiscalhook_endpoints ON DELETE CASCADE,
    last_error    text,
    last_response text
) WITH (
    -- A queue leaves dead rows at the head of its index, however large the table is.
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000
);

CREATE INDEX fiscalhook_deliveries_due ON fiscalhook_deliveries (endpoint, due_at, id) WHERE status = 0;
CREATE INDEX fiscalhook_deliveries_expiry ON fiscalhook_deliveries (due_at) WHERE status > 0;
CREATE INDEX fiscalhook_deliveries_history ON fiscalhook_deliveries (endpoint, id);
CREATE INDEX fiscalhook_deliveries_event ON fiscalhook_deliveries (event);

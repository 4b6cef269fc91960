//! The PostgreSQL outbox's statements.
//!
//! A queue's statistics are always out of date, so they must not choose the plan. [`FIX_PLANS`]
//! leaves the planner only index scans and nested loops. A query that could use two indexes asks
//! for an order that only the right one has, and `OFFSET 0` keeps a subquery a look-up by key.

pub const FIX_PLANS: &str = "
    SET LOCAL plan_cache_mode = force_generic_plan;
    SELECT set_config(name, 'off', true)
    FROM unnest('{jit, enable_seqscan, enable_bitmapscan, enable_hashjoin, enable_mergejoin,
                  enable_sort, enable_incremental_sort}'::text[]) AS name
    WHERE current_setting(name, true) IS NOT NULL";

pub const PING: &str = "UPDATE fiscalhook_deliveries SET token = 0 WHERE false";

/// Fails if the server cannot convert the parameter to its own encoding.
pub const IS_UTF8: &str = "SELECT current_setting('server_encoding') = 'UTF8', length($1)";

/// Held until the commit, so that two hosts cannot both take an account's last place.
pub const LOCK_ACCOUNT: &str = "SELECT pg_advisory_xact_lock(1718839403, hashtext($1))";

pub const CREATE_ENDPOINT: &str = "
    INSERT INTO fiscalhook_endpoints
        (provider, account, id, url, active, events, issuer_cnpj, description, secret, created_at)
    SELECT $1, $2, $3, $4, coalesce($5::int, 1), $6, $7, $8, $9, $10
    WHERE (SELECT count(*) FROM fiscalhook_endpoints WHERE provider = $1 AND account = $2) < $11
    ON CONFLICT (id) DO NOTHING";

pub const ENDPOINTS: &str = "
    SELECT id, url, events, issuer_cnpj, description, active, created_at FROM fiscalhook_endpoints
    WHERE provider = $1 AND account = $2 AND id = coalesce($3, id) ORDER BY position";

pub const UPDATE_ENDPOINT: &str = "
    UPDATE fiscalhook_endpoints SET url = coalesce($2, url), active = coalesce($3::int, active),
        events = CASE WHEN $4 THEN $5 ELSE events END,
        issuer_cnpj = CASE WHEN $6 THEN $7 ELSE issuer_cnpj END,
        description = CASE WHEN $8 THEN $9 ELSE description END
    WHERE id = $1
    RETURNING id, url, events, issuer_cnpj, description, active, created_at";

pub const DELETE_DELIVERIES: &str = "
    DELETE FROM fiscalhook_deliveries
    WHERE id = ANY (ARRAY(SELECT id FROM fiscalhook_deliveries WHERE endpoint = $1 LIMIT $2))
    RETURNING id";

/// The foreign key deletes its deliveries.
pub const DELETE_ENDPOINT: &str = "DELETE FROM fiscalhook_endpoints WHERE id = $1";

pub const SECRETS: &str =
    "SELECT id, secret FROM fiscalhook_endpoints WHERE substr(secret, 1, 1) = $1 LIMIT $2";

pub const SET_SECRETS: &str = "
    UPDATE fiscalhook_endpoints SET secret = change.new_secret
    FROM unnest($1, $2, $3) AS change (endpoint, old_secret, new_secret)
    WHERE id = change.endpoint AND secret = coalesce(change.old_secret, secret)
    RETURNING id";

pub const STORE_EVENTS: &str = "
    INSERT INTO fiscalhook_outbox (provider, account, id, token, type, published_at, body)
    SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7)
    ON CONFLICT (provider, account, id) DO NOTHING";

/// `NOT EXISTS` makes it safe to repeat. The lock keeps an endpoint from being deleted meanwhile.
pub const FAN_OUT: &str = "
    INSERT INTO fiscalhook_deliveries (endpoint, event, due_at, created_at)
    SELECT wanted.* FROM unnest($1, $2, $3, $4, $5) AS given (provider, account, id, token, issuer),
    LATERAL (
        SELECT e.id, o.position, o.published_at, o.published_at
        FROM fiscalhook_outbox AS o, fiscalhook_endpoints AS e
        WHERE o.provider = given.provider AND o.account = given.account AND o.id = given.id
          AND o.token = given.token AND e.provider = given.provider AND e.account = given.account
          AND (e.events IS NULL OR strpos(e.events, ',' || o.type || ',') > 0)
          AND (e.issuer_cnpj IS NULL OR e.issuer_cnpj = given.issuer)
          AND NOT EXISTS (SELECT FROM fiscalhook_deliveries WHERE event = o.position OFFSET 0)
        FOR KEY SHARE OF e) AS wanted";

pub const FANNED_OUT: &str = "
    SELECT added.* FROM unnest($1, $2, $3, $4) AS given (provider, account, id, token),
    LATERAL (
        SELECT o.token, d.endpoint FROM fiscalhook_outbox AS o
        LEFT JOIN fiscalhook_deliveries AS d ON d.event = o.position
        WHERE o.provider = given.provider AND o.account = given.account AND o.id = given.id
          AND o.token = given.token
        OFFSET 0) AS added";

pub const ADD_LEASED: &str = "
    INSERT INTO fiscalhook_deliveries (endpoint, event, token, due_at, created_at)
    SELECT e.id, o.position, o.token, $5, o.published_at
    FROM fiscalhook_outbox AS o, fiscalhook_endpoints AS e
    WHERE o.provider = $1 AND o.account = $2 AND o.id = $3 AND e.id = $4
      AND NOT EXISTS (SELECT FROM fiscalhook_deliveries WHERE event = o.position OFFSET 0)";

pub const ADDED_LEASED: &str = "
    SELECT d.id, d.endpoint, d.attempts, o.id, o.type, o.body, e.url, e.secret, e.account
    FROM fiscalhook_outbox AS o,
    LATERAL (SELECT * FROM fiscalhook_deliveries WHERE event = o.position OFFSET 0) AS d,
    LATERAL (SELECT * FROM fiscalhook_endpoints WHERE id = d.endpoint OFFSET 0) AS e
    WHERE o.provider = $1 AND o.account = $2 AND o.id = $3";

/// The new delivery holds the call's token until it is claimed, so that a repeat finds it.
pub const RESEND: &str = "
    WITH original AS MATERIALIZED (
        SELECT endpoint, event FROM fiscalhook_deliveries WHERE endpoint = $1 AND id = $2
    ), earlier AS (
        SELECT id FROM fiscalhook_deliveries WHERE event = (SELECT event FROM original) AND token = $4
    ), added AS (
        INSERT INTO fiscalhook_deliveries (endpoint, event, token, due_at, created_at)
        SELECT endpoint, event, $4, $3, $3 FROM original WHERE NOT EXISTS (SELECT FROM earlier)
        RETURNING id)
    SELECT id FROM earlier UNION ALL SELECT id FROM added";

/// With `=` in place of `ANY`, the order would be by id alone, which the primary key also has.
pub const DELIVERIES: &str = "
    SELECT d.id, o.id, o.type, d.status, d.attempts, d.due_at, d.created_at,
           d.last_status, d.last_error, d.last_response
    FROM (SELECT id FROM fiscalhook_deliveries
          WHERE endpoint = ANY (ARRAY[$1]) AND ($2 IS NULL OR status = $2) AND id <= $3
          ORDER BY endpoint DESC, id DESC LIMIT $4 OFFSET $5) AS page
    JOIN fiscalhook_deliveries AS d ON d.id = page.id
    LEFT JOIN LATERAL (SELECT * FROM fiscalhook_outbox WHERE position = d.event OFFSET 0) AS o ON true";

pub const COUNT_DELIVERIES: &str = "
    SELECT count(*) FROM fiscalhook_deliveries WHERE endpoint = $1 AND ($2 IS NULL OR status = $2)";

pub const SEARCH: &str = "
    SELECT position, id, body FROM fiscalhook_outbox
    WHERE provider = $1 AND account = $2 AND id > $4 AND position($3 IN body) > 0
    ORDER BY id LIMIT $5";

/// Jumps through the index from one endpoint to the next, so a backlog costs one look-up.
pub const DUE_ENDPOINTS: &str = "
    WITH RECURSIVE waiting (endpoint) AS (
        SELECT (SELECT endpoint FROM fiscalhook_deliveries WHERE status = 0
                ORDER BY endpoint, due_at LIMIT 1)
        UNION ALL
        SELECT (SELECT endpoint FROM fiscalhook_deliveries
                WHERE status = 0 AND endpoint > waiting.endpoint ORDER BY endpoint, due_at LIMIT 1)
        FROM waiting WHERE endpoint IS NOT NULL)
    SELECT endpoint FROM waiting
    WHERE (SELECT due_at FROM fiscalhook_deliveries
           WHERE status = 0 AND endpoint = waiting.endpoint ORDER BY due_at LIMIT 1) <= $2
      AND (SELECT active FROM fiscalhook_endpoints
           WHERE id = waiting.endpoint AND provider = $1) = 1";

pub const SETTLE: &str = "
    UPDATE fiscalhook_deliveries AS d
    SET token = 0, attempts = ended.attempts, status = ended.status, due_at = ended.due_at,
        last_status = ended.http_status, last_error = ended.error, last_response = ended.response
    FROM unnest($1, $2, $3, $4, $5, $6, $7, $8)
        AS ended (id, token, attempts, status, due_at, http_status, error, response)
    WHERE d.id = ended.id AND d.token = ended.token";

/// Waits for an earlier try of the same call, which the server may still be committing.
pub const LOCK_TOKEN: &str = "SELECT pg_advisory_xact_lock($1)";

/// Makes due again what an earlier try of this claim leased, if its reply was lost.
pub const RELEASE: &str = "
    UPDATE fiscalhook_deliveries SET token = 0, due_at = created_at
    WHERE id = ANY (ARRAY(
        SELECT lost.id FROM unnest($1) AS claim (endpoint), LATERAL (
            SELECT id FROM fiscalhook_deliveries
            WHERE endpoint = claim.endpoint AND status = 0 AND due_at BETWEEN $3 AND $4
              AND token = $2
            ORDER BY due_at, id FOR UPDATE) AS lost))";

/// `octet_length` reads a body's header, and not the body.
pub const CLAIM: &str = "
    WITH due AS MATERIALIZED (
        SELECT d.*, size <= max_body AS fits,
               CASE WHEN size > max_body AND size <= $4 THEN size END AS too_large
        FROM unnest($1, $2, $3) AS claim (endpoint, most, max_body), LATERAL (
            SELECT id, endpoint, event, attempts FROM fiscalhook_deliveries
            WHERE endpoint = claim.endpoint AND status = 0 AND due_at <= $5
              AND (SELECT active FROM fiscalhook_endpoints WHERE id = claim.endpoint) = 1
            ORDER BY due_at, id LIMIT claim.most FOR UPDATE SKIP LOCKED) AS d
        LEFT JOIN LATERAL (SELECT octet_length(body)::bigint AS size FROM fiscalhook_outbox
                           WHERE position = d.event OFFSET 0) AS o ON true
    ), leased AS (
        UPDATE fiscalhook_deliveries SET token = $6, due_at = $7
        WHERE id = ANY (ARRAY(SELECT id FROM due WHERE too_large IS NULL)))
    SELECT d.id, d.endpoint, d.attempts, o.id, o.type, CASE WHEN d.fits THEN o.body END,
           e.url, e.secret, e.account, d.too_large
    FROM due AS d
    LEFT JOIN LATERAL (SELECT * FROM fiscalhook_outbox WHERE position = d.event OFFSET 0) AS o ON true
    LEFT JOIN LATERAL (SELECT * FROM fiscalhook_endpoints WHERE id = d.endpoint OFFSET 0) AS e ON true";

/// All parts of a statement see the same rows, so `unused` must itself leave out those in `gone`.
pub const SWEEP_DELIVERIES: &str = "
    WITH gone AS (
        DELETE FROM fiscalhook_deliveries
        WHERE id = ANY (ARRAY(
            SELECT id FROM fiscalhook_deliveries WHERE status > 0 AND due_at <= $1
            ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED))
        RETURNING id, event
    ), unused AS (
        DELETE FROM fiscalhook_outbox AS o
        WHERE position = ANY (ARRAY(SELECT event FROM gone))
          AND NOT EXISTS (SELECT FROM fiscalhook_deliveries
                          WHERE event = o.position AND id NOT IN (SELECT id FROM gone) OFFSET 0))
    SELECT count(*) FROM gone";

pub const SWEEP_EVENTS: &str = "
    WITH oldest AS MATERIALIZED (
        SELECT position,
            (SELECT id FROM fiscalhook_deliveries WHERE event = o.position
             LIMIT 1) IS NOT NULL AS is_used
        FROM fiscalhook_outbox AS o WHERE published_at <= $1
        ORDER BY published_at LIMIT $3 FOR UPDATE SKIP LOCKED
    ), kept AS (
        UPDATE fiscalhook_outbox SET published_at = $2
        WHERE position = ANY (ARRAY(SELECT position FROM oldest WHERE is_used))
    ), gone AS (
        DELETE FROM fiscalhook_outbox
        WHERE position = ANY (ARRAY(SELECT position FROM oldest WHERE NOT is_used)))
    SELECT count(*) FROM oldest WHERE NOT is_used";

//! The SQLite outbox's statements.

pub const PING: &str = "UPDATE fiscalhook_deliveries SET token = 0 WHERE false";

pub const CREATE_ENDPOINT: &str = "
    INSERT INTO fiscalhook_endpoints
        (provider, account, id, url, active, events, issuer_cnpj, description, secret, created_at)
    SELECT ?1, ?2, ?3, ?4, coalesce(?5, 1), ?6, ?7, ?8, ?9, ?10
    WHERE (SELECT count(*) FROM fiscalhook_endpoints WHERE provider = ?1 AND account = ?2) < ?11
    RETURNING id, url, events, issuer_cnpj, description, active, created_at";

pub const ENDPOINTS: &str = "
    SELECT id, url, events, issuer_cnpj, description, active, created_at FROM fiscalhook_endpoints
    WHERE provider = ?1 AND account = ?2 AND id = coalesce(?3, id) ORDER BY position";

pub const UPDATE_ENDPOINT: &str = "
    UPDATE fiscalhook_endpoints SET url = coalesce(?2, url), active = coalesce(?3, active),
        events = iif(?4, ?5, events), issuer_cnpj = iif(?6, ?7, issuer_cnpj),
        description = iif(?8, ?9, description)
    WHERE id = ?1
    RETURNING id, url, events, issuer_cnpj, description, active, created_at";

/// A negative limit is no limit.
pub const DELETE_DELIVERIES: &str = "
    DELETE FROM fiscalhook_deliveries
    WHERE id IN (SELECT id FROM fiscalhook_deliveries WHERE endpoint = ?1 LIMIT ?2)";

pub const DELETE_ENDPOINT: &str = "DELETE FROM fiscalhook_endpoints WHERE id = ?1";

pub const SECRETS: &str =
    "SELECT id, secret FROM fiscalhook_endpoints WHERE substr(secret, 1, 1) = ?1 LIMIT ?2";

pub const SET_SECRET: &str =
    "UPDATE fiscalhook_endpoints SET secret = ?3 WHERE id = ?1 AND (?2 IS NULL OR secret = ?2)";

pub const STORE_EVENT: &str = "
    INSERT INTO fiscalhook_outbox (provider, account, id, type, token, published_at, body)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
    ON CONFLICT (provider, account, id) DO NOTHING
    RETURNING position";

pub const FAN_OUT: &str = "
    INSERT INTO fiscalhook_deliveries (endpoint, event, due_at, created_at)
    SELECT id, ?1, ?2, ?2 FROM fiscalhook_endpoints
    WHERE provider = ?3 AND account = ?4
      AND (events IS NULL OR instr(events, ',' || ?5 || ',') > 0)
      AND (issuer_cnpj IS NULL OR issuer_cnpj = ?6)
    RETURNING ?7, endpoint";

pub const ADD_LEASED: &str = "
    INSERT INTO fiscalhook_deliveries (endpoint, event, token, due_at, created_at)
    SELECT id, ?2, ?3, ?4, ?5 FROM fiscalhook_endpoints WHERE id = ?1
    RETURNING id";

pub const RESEND: &str = "
    INSERT INTO fiscalhook_deliveries (endpoint, event, due_at, created_at)
    SELECT endpoint, event, ?3, ?3 FROM fiscalhook_deliveries WHERE endpoint = ?1 AND id = ?2
    RETURNING id";

/// The inner query skips earlier pages without reading their events.
pub const DELIVERIES: &str = "
    SELECT d.id, o.id, o.type, d.status, d.attempts, d.due_at, d.created_at,
           d.last_status, d.last_error, d.last_response
    FROM (SELECT id FROM fiscalhook_deliveries
          WHERE endpoint = ?1 AND (?2 IS NULL OR status = ?2) AND id <= ?3
          ORDER BY id DESC LIMIT ?4 OFFSET ?5) AS page
    JOIN fiscalhook_deliveries AS d ON d.id = page.id
    LEFT JOIN fiscalhook_outbox AS o ON o.position = d.event
    ORDER BY d.id DESC";

pub const COUNT_DELIVERIES: &str = "
    SELECT count(*) FROM fiscalhook_deliveries WHERE endpoint = ?1 AND (?2 IS NULL OR status = ?2)";

pub const SEARCH: &str = "
    SELECT position, id, body FROM fiscalhook_outbox
    WHERE provider = ?1 AND account = ?2 AND id > ?4 AND (length(?3) = 0 OR instr(body, ?3) > 0)
    ORDER BY id LIMIT ?5";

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
           WHERE status = 0 AND endpoint = waiting.endpoint ORDER BY due_at LIMIT 1) <= ?2
      AND (SELECT active FROM fiscalhook_endpoints
           WHERE id = waiting.endpoint AND provider = ?1) = 1";

pub const SETTLE: &str = "
    UPDATE fiscalhook_deliveries SET token = 0, attempts = ?3, status = ?4, due_at = ?5,
        last_status = ?6, last_error = ?7, last_response = ?8
    WHERE id = ?1 AND token = ?2";

/// Gives the columns of [`CLAIMED`], and the size of a body that is too large to lease.
pub const DUE: &str = "
    SELECT d.id, d.endpoint, d.attempts, o.id, o.type, iif(length(o.body) <= ?4, o.body, NULL),
           e.url, e.secret, e.account, iif(length(o.body) BETWEEN ?4 + 1 AND ?5, length(o.body), NULL)
    FROM (SELECT id FROM fiscalhook_deliveries
          WHERE endpoint = ?1 AND status = 0 AND due_at <= ?3
            AND (SELECT active FROM fiscalhook_endpoints WHERE id = ?1) = 1
          ORDER BY due_at, id LIMIT ?2) AS due
    CROSS JOIN fiscalhook_deliveries AS d ON d.id = due.id
    LEFT JOIN fiscalhook_outbox AS o ON o.position = d.event
    LEFT JOIN fiscalhook_endpoints AS e ON e.id = d.endpoint";

pub const LEASE: &str = "UPDATE fiscalhook_deliveries SET token = ?2, due_at = ?3 WHERE id = ?1";

pub const CLAIMED: &str = "
    SELECT d.id, d.endpoint, d.attempts, o.id, o.type, o.body, e.url, e.secret, e.account
    FROM fiscalhook_deliveries AS d
    LEFT JOIN fiscalhook_outbox AS o ON o.position = d.event
    LEFT JOIN fiscalhook_endpoints AS e ON e.id = d.endpoint
    WHERE d.id = ?1";

pub const SWEEP_DELIVERIES: &str = "
    DELETE FROM fiscalhook_deliveries
    WHERE id IN (SELECT id FROM fiscalhook_deliveries WHERE status > 0 AND due_at <= ?1
                 ORDER BY due_at LIMIT ?2)
    RETURNING event";

pub const OLD_EVENTS: &str = "SELECT position FROM fiscalhook_outbox WHERE published_at <= ?1 ORDER BY published_at LIMIT ?2";

pub const DELETE_UNUSED_EVENT: &str = "
    DELETE FROM fiscalhook_outbox
    WHERE position = ?1 AND NOT EXISTS (SELECT 1 FROM fiscalhook_deliveries WHERE event = ?1)";

pub const KEEP_EVENT: &str = "UPDATE fiscalhook_outbox SET published_at = ?2 WHERE position = ?1";

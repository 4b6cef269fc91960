-- Only adds, so processes of version 1 keep working beside it.

ALTER TABLE fiscalhook_events ADD COLUMN checksum INTEGER;

CREATE INDEX fiscalhook_events_queued ON fiscalhook_events (namespace, state, received_at)
    WHERE body IS NOT NULL AND state < 2;

-- How many events with a body are in each state. A finished event is counted under the hour in
-- which it expires, so a count can leave out what has expired and is not yet swept. The others
-- never expire, and are under the hour 2^53.
CREATE TABLE fiscalhook_counts (
    namespace TEXT NOT NULL,
    hour      INTEGER NOT NULL,
    state     INTEGER NOT NULL,
    total     INTEGER NOT NULL,
    PRIMARY KEY (namespace, hour, state)
) STRICT, WITHOUT ROWID;

CREATE INDEX fiscalhook_counts_expiry ON fiscalhook_counts (hour);

-- A row inserted here adds its change to a count. Triggers keep the counts, so that they are right
-- whichever version, or person, writes an event.
CREATE VIEW fiscalhook_count (namespace, state, expires_at, change) AS SELECT '', 0, 0, 0 WHERE 0;

CREATE TRIGGER fiscalhook_count INSTEAD OF INSERT ON fiscalhook_count BEGIN
    INSERT INTO fiscalhook_counts VALUES (
        new.namespace,
        CASE WHEN new.state < 3 THEN 1 << 53 ELSE new.expires_at / 3600000 END,
        new.state,
        new.change
    ) ON CONFLICT (namespace, hour, state) DO UPDATE SET total = total + excluded.total;
END;

CREATE TRIGGER fiscalhook_count_insert AFTER INSERT ON fiscalhook_events
WHEN new.body IS NOT NULL BEGIN
    INSERT INTO fiscalhook_count VALUES (new.namespace, new.state, new.expires_at, 1);
END;

CREATE TRIGGER fiscalhook_count_delete AFTER DELETE ON fiscalhook_events
WHEN old.body IS NOT NULL BEGIN
    INSERT INTO fiscalhook_count VALUES (old.namespace, old.state, old.expires_at, -1);
END;

CREATE TRIGGER fiscalhook_count_before_update AFTER UPDATE ON fiscalhook_events
WHEN old.body IS NOT NULL BEGIN
    INSERT INTO fiscalhook_count VALUES (old.namespace, old.state, old.expires_at, -1);
END;

CREATE TRIGGER fiscalhook_count_after_update AFTER UPDATE ON fiscalhook_events
WHEN new.body IS NOT NULL BEGIN
    INSERT INTO fiscalhook_count VALUES (new.namespace, new.state, new.expires_at, 1);
END;

INSERT INTO fiscalhook_count
SELECT namespace, state, min(expires_at), count(*) FROM fiscalhook_events WHERE body IS NOT NULL
GROUP BY namespace, state, expires_at / 3600000;

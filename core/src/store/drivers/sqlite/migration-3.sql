-- Processes of version 1 keep working beside it.

-- The queue takes its place. Without it, a worker of version 1 is slower on a long backlog.
DROP INDEX fiscalhook_events_due;

ALTER TABLE fiscalhook_events ADD COLUMN put_off_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE fiscalhook_events ADD COLUMN ending INTEGER NOT NULL DEFAULT 0;
ALTER TABLE fiscalhook_events ADD COLUMN is_query INTEGER NOT NULL DEFAULT 0;
ALTER TABLE fiscalhook_events ADD COLUMN kind TEXT;
ALTER TABLE fiscalhook_events ADD COLUMN note_id BLOB;

-- A history is found by its reference, or by the provider's id for a note that has none.
CREATE INDEX fiscalhook_events_reference ON fiscalhook_events (substr(coalesce(note_id, ref), 1, 64));
CREATE INDEX fiscalhook_events_retry ON fiscalhook_events (namespace, due_at)
    WHERE body IS NOT NULL AND state = 0 AND (attempts > 0 OR put_off_at > 0);
CREATE INDEX fiscalhook_events_dead ON fiscalhook_events (namespace, account)
    WHERE body IS NOT NULL AND state = 2;

-- A state that was seen and never finished gets the record that says so, for a query to find.
INSERT OR IGNORE INTO fiscalhook_notes
SELECT CAST(note || CASE version & 7
        WHEN 1 THEN iif(provider = 'emitza', 'failed', 'pending') WHEN 2 THEN 'rejected' WHEN 3 THEN 'authorized'
        ELSE iif(instr(type, CAST('.cancel' AS BLOB)), 'cancelled', iif(instr(type, CAST('.den' AS BLOB)), 'denied', 'voided'))
    END AS BLOB), max(version), 0, 0, max(expires_at)
FROM fiscalhook_events WHERE provider IN ('emissornfe', 'emitza') AND note IS NOT NULL AND version IS NOT NULL
GROUP BY 1 HAVING max(state = 3) = 0;

CREATE INDEX fiscalhook_events_of_note ON fiscalhook_events (coalesce(note, key), due_at)
    WHERE body IS NOT NULL AND state < 2;

-- One row for each note that has a waiting or held event, or for such an event that has no note.
-- `due_at` and `position` are those of its event that falls due first. It is ready then, or when
-- the note's lease ends. So a worker never reads past events that it may not take.
CREATE TABLE fiscalhook_queue (
    key       BLOB PRIMARY KEY,
    namespace TEXT NOT NULL,
    provider  TEXT NOT NULL,
    account   BLOB NOT NULL,
    due_at    INTEGER NOT NULL,
    ready_at  INTEGER NOT NULL,
    position  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE INDEX fiscalhook_queue_ready ON fiscalhook_queue (namespace, provider, ready_at, position);
CREATE INDEX fiscalhook_queue_account ON fiscalhook_queue (namespace, provider, account, ready_at, position);

-- A key inserted here has its row worked out again. Triggers keep the queue, so that it is right
-- whichever version, or person, writes an event.
CREATE VIEW fiscalhook_requeue (key) AS SELECT x'' WHERE 0;

CREATE TRIGGER fiscalhook_requeue INSTEAD OF INSERT ON fiscalhook_requeue BEGIN
    DELETE FROM fiscalhook_queue WHERE key = new.key;
    INSERT INTO fiscalhook_queue
    SELECT new.key, namespace, provider, account, due_at,
        max(due_at, coalesce((SELECT held_until FROM fiscalhook_notes WHERE key = new.key), 0)), position
    FROM fiscalhook_events
    WHERE coalesce(note, key) = new.key AND body IS NOT NULL AND state < 2 AND state >= 0
    ORDER BY due_at, position LIMIT 1;
END;

CREATE TRIGGER fiscalhook_queue_insert AFTER INSERT ON fiscalhook_events
WHEN new.body IS NOT NULL AND new.state < 2 BEGIN
    INSERT INTO fiscalhook_requeue VALUES (coalesce(new.note, new.key));
END;

CREATE TRIGGER fiscalhook_queue_delete AFTER DELETE ON fiscalhook_events
WHEN old.body IS NOT NULL AND old.state < 2 BEGIN
    INSERT INTO fiscalhook_requeue VALUES (coalesce(old.note, old.key));
END;

CREATE TRIGGER fiscalhook_queue_update AFTER UPDATE ON fiscalhook_events
WHEN old.body IS NOT NULL AND old.state < 2 OR new.body IS NOT NULL AND new.state < 2 BEGIN
    INSERT INTO fiscalhook_requeue VALUES (coalesce(new.note, new.key));
END;

CREATE TRIGGER fiscalhook_queue_move AFTER UPDATE OF note, key ON fiscalhook_events BEGIN
    INSERT INTO fiscalhook_requeue VALUES (coalesce(old.note, old.key));
END;

CREATE TRIGGER fiscalhook_queue_first_lease AFTER INSERT ON fiscalhook_notes
WHEN new.held_until > 0 BEGIN
    UPDATE fiscalhook_queue SET ready_at = new.held_until WHERE key = new.key AND due_at < new.held_until;
END;

CREATE TRIGGER fiscalhook_queue_lease AFTER UPDATE OF held_until ON fiscalhook_notes BEGIN
    UPDATE fiscalhook_queue SET ready_at = max(due_at, new.held_until)
    WHERE key = new.key AND ready_at <> max(due_at, new.held_until);
END;

INSERT INTO fiscalhook_requeue
SELECT DISTINCT coalesce(note, key) FROM fiscalhook_events WHERE body IS NOT NULL AND state < 2;

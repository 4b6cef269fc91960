-- Processes of version 1 keep working beside it, on the functions that they know.

-- The queue takes its place. Without it, a worker of version 1 is slower on a long backlog.
DROP INDEX fiscalhook_events_due;

ALTER TABLE fiscalhook_events
    ADD COLUMN put_off_at bigint NOT NULL DEFAULT 0,
    ADD COLUMN ending bigint NOT NULL DEFAULT 0,
    ADD COLUMN is_query boolean NOT NULL DEFAULT false,
    ADD COLUMN kind text,
    ADD COLUMN note_id bytea;

-- A history is found by its reference, or by the provider's id for a note that has none.
CREATE INDEX fiscalhook_events_reference ON fiscalhook_events ((substr(coalesce(note_id, ref), 1, 64)));
CREATE INDEX fiscalhook_events_retry ON fiscalhook_events (namespace, due_at)
    WHERE body IS NOT NULL AND state = 0 AND (attempts > 0 OR put_off_at > 0);
-- An account may be too long for an index. The sum is an order that no other index has.
CREATE INDEX fiscalhook_events_dead ON fiscalhook_events (namespace, sha256(account), (position + 0))
    WHERE body IS NOT NULL AND state = 2;

-- A state that was seen and never finished gets the record that says so, for a query to find.
INSERT INTO fiscalhook_notes
SELECT max(version), 0, 0, max(expires_at), note || convert_to(CASE
        WHEN version & 7 = 1 THEN CASE provider WHEN 'emitza' THEN 'failed' ELSE 'pending' END
        WHEN version & 7 = 2 THEN 'rejected'
        WHEN version & 7 = 3 THEN 'authorized'
        WHEN type LIKE '%.cancel%' THEN 'cancelled'
        WHEN type LIKE '%.den%' THEN 'denied'
        ELSE 'voided' END, 'UTF8')
FROM fiscalhook_events WHERE provider IN ('emissornfe', 'emitza') AND note IS NOT NULL AND version IS NOT NULL
GROUP BY 5 HAVING NOT bool_or(state = 3)
ON CONFLICT (key) DO NOTHING;

CREATE INDEX fiscalhook_events_of_note ON fiscalhook_events ((coalesce(note, key)), due_at, position)
    WHERE body IS NOT NULL AND state < 2;

-- One row for each note that has a waiting or held event, or for such an event that has no note.
-- `due_at` and `position` are those of its event that falls due first. It is ready then, or when
-- the note's lease ends. So a worker never reads past events that it may not take.
CREATE TABLE fiscalhook_queue (
    due_at    bigint NOT NULL,
    ready_at  bigint NOT NULL,
    position  bigint NOT NULL,
    key       bytea PRIMARY KEY,
    namespace text COLLATE "C" NOT NULL,
    provider  text COLLATE "C" NOT NULL,
    -- A digest, since an account may be too long for an index.
    account   bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);

INSERT INTO fiscalhook_queue
SELECT DISTINCT ON (coalesce(e.note, e.key)) e.due_at, greatest(e.due_at, n.held_until), e.position,
    coalesce(e.note, e.key), e.namespace, e.provider, substr(sha256(e.account), 1, 8)
FROM fiscalhook_events e LEFT JOIN fiscalhook_notes n ON n.key = e.note
WHERE e.body IS NOT NULL AND e.state IN (0, 1)
ORDER BY coalesce(e.note, e.key), e.due_at, e.position;

-- Every row meets this condition. It keeps the planner from using this index for one account's rows.
CREATE INDEX fiscalhook_queue_ready ON fiscalhook_queue (namespace, provider, ready_at, position)
    WHERE account <> '';
CREATE INDEX fiscalhook_queue_account ON fiscalhook_queue (namespace, provider, account, ready_at, position);

-- Whoever may use the events may use their queue, whichever role runs this.
DO $$
DECLARE
    granted record;
BEGIN
    FOR granted IN
        SELECT acl.* FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) AS acl
        WHERE oid = 'fiscalhook_events'::regclass
    LOOP
        EXECUTE format('GRANT %s ON fiscalhook_queue TO %s', granted.privilege_type,
            CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END);
    END LOOP;
END $$;

-- Triggers keep the queue, so that it is right whichever version, or person, writes an event.
-- A new event takes its note's row if it falls due first.
CREATE FUNCTION fiscalhook_enqueue() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO fiscalhook_queue AS queue VALUES (
        NEW.due_at, greatest(NEW.due_at, (SELECT held_until FROM fiscalhook_notes WHERE key = NEW.note)),
        NEW.position, coalesce(NEW.note, NEW.key), NEW.namespace, NEW.provider, substr(sha256(NEW.account), 1, 8))
    ON CONFLICT (key) DO UPDATE SET
        due_at = excluded.due_at, ready_at = excluded.ready_at, position = excluded.position,
        namespace = excluded.namespace, provider = excluded.provider, account = excluded.account
    WHERE (excluded.due_at, excluded.position) < (queue.due_at, queue.position);
    RETURN NULL;
END $$;

CREATE TRIGGER fiscalhook_queue_insert AFTER INSERT ON fiscalhook_events FOR EACH ROW
    WHEN (NEW.body IS NOT NULL AND NEW.state IN (0, 1)) EXECUTE FUNCTION fiscalhook_enqueue();

-- After any other change, the rows of the notes are worked out again. A worker updates many events
-- at once, so for updates this runs once for the whole statement.
CREATE FUNCTION fiscalhook_requeue() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET enable_sort = off
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    note_keys bytea[];
BEGIN
    CASE TG_OP
    WHEN 'TRUNCATE' THEN
        DELETE FROM fiscalhook_queue WHERE key IS NOT NULL;
    WHEN 'DELETE' THEN
        note_keys := ARRAY[coalesce(OLD.note, OLD.key)];
    ELSE
        note_keys := ARRAY(
            SELECT coalesce(note, key) FROM old_rows WHERE body IS NOT NULL AND state < 2
            UNION SELECT coalesce(note, key) FROM new_rows WHERE body IS NOT NULL AND state < 2);
    END CASE;
    IF cardinality(note_keys) > 0 THEN
        WITH heads AS (
            SELECT note_key, head.* FROM unnest(note_keys) AS note_key LEFT JOIN LATERAL (
                SELECT due_at, position, namespace, provider, substr(sha256(account), 1, 8) AS account
                FROM fiscalhook_events
                WHERE coalesce(note, key) = note_key AND body IS NOT NULL AND state < 2 AND state + 0 >= 0
                ORDER BY due_at, position LIMIT 1) AS head ON true),
        emptied AS (
            DELETE FROM fiscalhook_queue
            WHERE key = ANY (ARRAY(SELECT note_key FROM heads WHERE position IS NULL)))
        INSERT INTO fiscalhook_queue AS queue
        SELECT due_at, greatest(due_at, (SELECT held_until FROM fiscalhook_notes WHERE key = note_key)),
            position, note_key, namespace, provider, account
        FROM heads WHERE position IS NOT NULL
        ON CONFLICT (key) DO UPDATE SET
            due_at = excluded.due_at, ready_at = excluded.ready_at, position = excluded.position,
            namespace = excluded.namespace, provider = excluded.provider, account = excluded.account
        WHERE queue <> excluded;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER fiscalhook_queue_update AFTER UPDATE ON fiscalhook_events
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION fiscalhook_requeue();
CREATE TRIGGER fiscalhook_queue_delete AFTER DELETE ON fiscalhook_events FOR EACH ROW
    WHEN (OLD.body IS NOT NULL AND OLD.state < 2) EXECUTE FUNCTION fiscalhook_requeue();
CREATE TRIGGER fiscalhook_queue_truncate AFTER TRUNCATE ON fiscalhook_events
    EXECUTE FUNCTION fiscalhook_requeue();

-- A join with `changed` could be planned to read the whole queue.
CREATE FUNCTION fiscalhook_follow_leases() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT SET enable_seqscan = off SET jit = off AS $$
BEGIN
    UPDATE fiscalhook_queue queue
    SET ready_at = greatest(due_at, (SELECT held_until FROM fiscalhook_notes WHERE key = queue.key))
    WHERE key = ANY (ARRAY(SELECT key FROM changed))
        AND ready_at <> greatest(due_at, (SELECT held_until FROM fiscalhook_notes WHERE key = queue.key));
    RETURN NULL;
END $$;

CREATE TRIGGER fiscalhook_queue_first_lease AFTER INSERT ON fiscalhook_notes
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION fiscalhook_follow_leases();
CREATE TRIGGER fiscalhook_queue_lease AFTER UPDATE ON fiscalhook_notes
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION fiscalhook_follow_leases();

-- A write, and what it expects to find. One that names a namespace replaces the event's record.
CREATE TYPE fiscalhook_change AS (
    must_wait boolean, key bytea, note bytea, state_key bytea,
    seen_record bigint[], seen_note bigint[], seen_reached bigint[],
    new_record bigint[], new_note bigint[], new_reached bigint[], last_error bytea,
    namespace text, provider text, version bigint, signed_at bigint,
    account bytea, id bytea, type bytea, ref bytea, body int, checksum bigint,
    kind text, is_query boolean, note_id bytea
);

-- Takes the locks in order. Then writes each change whose event and note are still as the caller saw
-- them, if the time is within the range. Returns what it found, in the order of the changes.
CREATE FUNCTION fiscalhook_swap_3(locks bigint[], changes json, bodies bytea[], earliest bigint, latest bigint)
RETURNS TABLE (applied boolean, now bigint, found_record bigint[], found_note bigint[], found_reached bigint[])
LANGUAGE plpgsql SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    lock bigint;
    step record;
    change fiscalhook_change;
    deleted bytea[];
    inserted fiscalhook_change[];
    updated fiscalhook_change[];
    notes fiscalhook_notes[];
BEGIN
    FOREACH lock IN ARRAY locks LOOP
        IF NOT pg_try_advisory_xact_lock(lock) THEN
            PERFORM pg_advisory_xact_lock(lock);
        END IF;
    END LOOP;
    FOR step IN
        SELECT c AS change,
            -- An unknown state reads as dead.
            (SELECT ARRAY[CASE WHEN state BETWEEN 0 AND 4 THEN state ELSE 2 END,
                    token, attempts, due_at, expires_at, (body IS NOT NULL)::int, put_off_at, ending]
                FROM fiscalhook_events WHERE key = c.key FOR UPDATE) AS record,
            (SELECT ARRAY[mark, token, held_until, expires_at] FROM fiscalhook_notes WHERE key = c.note) AS note,
            (SELECT ARRAY[mark, token, held_until, expires_at] FROM fiscalhook_notes WHERE key = c.state_key) AS reached
        FROM json_populate_recordset(NULL::fiscalhook_change, changes) AS c
    LOOP
        change := step.change;
        found_record := step.record;
        found_note := step.note;
        found_reached := step.reached;
        now := fiscalhook_now();
        applied := NOT change.must_wait AND now BETWEEN earliest AND latest
            AND found_record IS NOT DISTINCT FROM change.seen_record
            AND found_note IS NOT DISTINCT FROM change.seen_note
            AND found_reached IS NOT DISTINCT FROM change.seen_reached;
        RETURN NEXT;
        CONTINUE WHEN NOT applied;

        IF found_record IS NOT NULL AND (change.new_record IS NULL OR change.namespace IS NOT NULL) THEN
            deleted := array_append(deleted, change.key);
        END IF;
        IF change.namespace IS NOT NULL THEN
            inserted := array_append(inserted, change);
        ELSIF change.new_record <> found_record THEN
            updated := array_append(updated, change);
        END IF;
        IF change.new_note IS DISTINCT FROM found_note THEN
            notes := array_append(notes, ROW(change.new_note[1], change.new_note[2],
                change.new_note[3], change.new_note[4], change.note)::fiscalhook_notes);
        END IF;
        IF change.new_reached IS DISTINCT FROM found_reached THEN
            notes := array_append(notes, ROW(change.new_reached[1], change.new_reached[2],
                0, change.new_reached[4], change.state_key)::fiscalhook_notes);
        END IF;
    END LOOP;

    -- Each statement costs more to start than a row does to write, and so do the counts' triggers.
    IF deleted IS NOT NULL THEN
        DELETE FROM fiscalhook_events WHERE key = ANY (deleted);
    END IF;
    IF inserted IS NOT NULL THEN
        INSERT INTO fiscalhook_events (
            state, token, attempts, due_at, expires_at, put_off_at, received_at, signed_at, version,
            key, note, namespace, provider, account, id, type, ref, body, checksum,
            ending, kind, is_query, note_id)
        SELECT new_record[1], new_record[2], new_record[3], new_record[4], new_record[5], new_record[7],
            now, signed_at, version, key, note, namespace, provider, account, id, type, ref, bodies[body], checksum,
            new_record[8], kind, is_query, note_id
        FROM unnest(inserted);
    END IF;
    IF updated IS NOT NULL THEN
        UPDATE fiscalhook_events e SET
            state = c.new_record[1], token = c.new_record[2], attempts = c.new_record[3],
            due_at = c.new_record[4], expires_at = c.new_record[5], put_off_at = c.new_record[7],
            ending = c.new_record[8], last_error = coalesce(fiscalhook_text(c.last_error), e.last_error)
        FROM unnest(updated) AS c WHERE e.key = c.key;
    END IF;
    IF notes IS NOT NULL THEN
        INSERT INTO fiscalhook_notes SELECT * FROM unnest(notes) ON CONFLICT (key) DO UPDATE SET
            mark = excluded.mark, token = excluded.token,
            held_until = excluded.held_until, expires_at = excluded.expires_at;
    END IF;
END $$;

-- Takes a note's advisory lock if it is free. Its number is the first eight bytes of the key.
CREATE FUNCTION fiscalhook_try_lock(note_key bytea) RETURNS boolean LANGUAGE sql
    AS $$ SELECT pg_try_advisory_xact_lock(('x' || encode(substr(note_key, 1, 8), 'hex'))::bit(64)::bigint) $$;

-- Locks and returns the events that are next in line, at most one for each token. It passes over the
-- notes that other sessions have locked. The rule is with `Exchange`, in the Rust code.
CREATE FUNCTION fiscalhook_next_3(
    in_namespace text, of_provider text, tokens bigint[], is_repeat boolean, first_account bytea, busy bytea[])
RETURNS TABLE (
    key bytea, note bytea, provider text, account bytea, id bytea, type bytea, ref bytea,
    signed_at bigint, body bytea, checksum bigint, query_kind text,
    now bigint, found_record bigint[], found_note bigint[], found_states text, next_account bytea, last_token bigint
)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET enable_incremental_sort = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    slots int := cardinality(tokens);
    picks bigint[] := '{}';
    ready fiscalhook_queue[] := '{}';
    head fiscalhook_queue;
    has_wrapped boolean := false;
BEGIN
    -- A repeat waits here until the first call has committed or rolled back.
    PERFORM pg_advisory_xact_lock(token) FROM unnest(tokens) AS token;
    now := fiscalhook_now();
    IF is_repeat THEN
        SELECT coalesce(array_agg(held.position), picks), busy || array_agg(coalesce(held.note, held.key))
        INTO picks, busy FROM (
            SELECT e.position, e.note, e.key FROM fiscalhook_events e
            WHERE e.namespace = in_namespace AND e.body IS NOT NULL AND e.state = 1 AND e.token = ANY (tokens)
            ORDER BY e.received_at) AS held;
    END IF;

    IF first_account IS NULL THEN
        SELECT q.account INTO first_account FROM fiscalhook_queue q
        WHERE q.namespace = in_namespace AND q.provider = of_provider AND q.ready_at <= now AND q.account <> ''
        ORDER BY q.ready_at, q.position LIMIT 1;
    END IF;
    next_account := first_account;
    FOR visit IN 1..32 LOOP
        EXIT WHEN first_account IS NULL OR cardinality(ready) + cardinality(picks) = slots;
        SELECT * INTO head FROM fiscalhook_queue q
        WHERE q.namespace = in_namespace AND q.provider = of_provider AND q.account >= next_account
            AND q.account < CASE WHEN has_wrapped THEN first_account ELSE decode(repeat('ff', 9), 'hex') END
        ORDER BY q.account, q.ready_at, q.position LIMIT 1;
        IF FOUND THEN
            next_account := head.account || decode('00', 'hex');
            IF head.ready_at <= now THEN
                ready := array_append(ready, head);
            END IF;
        ELSE
            EXIT WHEN has_wrapped;
            next_account := '';
            has_wrapped := true;
        END IF;
    END LOOP;

    -- Starting at each account's first row steps over the index entries that await a vacuum.
    picks := picks || ARRAY(
        SELECT share.position FROM unnest(ready) AS first, LATERAL (
            SELECT q.position FROM fiscalhook_queue q
            WHERE q.namespace = in_namespace AND q.provider = of_provider
                AND q.account = first.account AND q.ready_at BETWEEN first.ready_at AND now
                AND q.key <> ALL (busy) AND fiscalhook_try_lock(q.key)
            ORDER BY q.ready_at, q.position
            LIMIT (slots - cardinality(picks)) / greatest(cardinality(ready), 1) FOR UPDATE SKIP LOCKED) AS share);
    IF first_account IS NOT NULL AND cardinality(picks) < slots THEN
        picks := picks || ARRAY(
            SELECT q.position FROM fiscalhook_queue q
            WHERE q.namespace = in_namespace AND q.provider = of_provider AND q.ready_at <= now AND q.account <> ''
                AND q.position <> ALL (picks) AND q.key <> ALL (busy) AND fiscalhook_try_lock(q.key)
            ORDER BY q.ready_at, q.position LIMIT slots - cardinality(picks) FOR UPDATE SKIP LOCKED);
    END IF;
    IF cardinality(picks) = 0 THEN
        RETURN;
    END IF;

    -- OFFSET 0 keeps each step a look-up by index, never a join over the whole backlog.
    RETURN QUERY
    SELECT e.key, e.note, e.provider, e.account, e.id, e.type, e.ref, e.signed_at, e.body, e.checksum,
        CASE WHEN e.is_query THEN e.kind END, now,
        ARRAY[e.state, e.token, e.attempts, e.due_at, e.expires_at, 1, e.put_off_at, e.ending],
        (SELECT ARRAY[n.mark, n.token, n.held_until, n.expires_at] FROM fiscalhook_notes n WHERE n.key = e.note),
        -- The records of the note's states are under keys that start with its own.
        (SELECT jsonb_object_agg(encode(n.key, 'hex'), ARRAY[n.mark, n.token, n.held_until, n.expires_at])::text
            FROM fiscalhook_notes n WHERE n.key > e.note AND n.key < e.note || decode('ff', 'hex')),
        next_account, e.token
    FROM unnest(picks) AS pick,
        LATERAL (SELECT f.note, f.version, f.token FROM fiscalhook_events f WHERE f.position = pick OFFSET 0) AS first,
        LATERAL (
            SELECT (min(ARRAY[other.version, other.due_at, other.position]))[3] AS position FROM (
                (SELECT o.version, o.due_at, o.position, o.state FROM fiscalhook_events o
                    WHERE o.note = first.note AND o.body IS NOT NULL AND o.state < 3 AND o.version < first.version
                    ORDER BY o.version LIMIT 32)
                UNION ALL
                (SELECT o.version, o.due_at, o.position, o.state FROM fiscalhook_events o
                    WHERE coalesce(o.note, o.key) = first.note AND o.body IS NOT NULL AND o.state < 2
                    ORDER BY o.due_at, o.position LIMIT 32)) AS other
            WHERE other.version < first.version AND other.state IN (0, 1) AND other.due_at <= now
                AND first.token <> ALL (tokens)) AS lowest,
        LATERAL (SELECT * FROM fiscalhook_events c WHERE c.position = coalesce(lowest.position, pick) OFFSET 0) AS e;
END $$;

-- The events that are backing off, as a negative count, and how long the oldest note has been ready.
CREATE FUNCTION fiscalhook_due_of(in_namespace text, providers text[])
RETURNS TABLE (of_state bigint, part bigint, oldest_age bigint)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET enable_incremental_sort = off SET jit = off AS $$
DECLARE
    moment bigint := fiscalhook_now();
BEGIN
    RETURN QUERY
    SELECT NULL::bigint, -count(*), NULL::bigint FROM (
        SELECT FROM fiscalhook_events
        WHERE namespace = in_namespace AND body IS NOT NULL AND state = 0
            AND (attempts > 0 OR put_off_at > 0) AND due_at > moment
        ORDER BY due_at) AS backing_off
    UNION ALL
    SELECT NULL, 0, moment - oldest.ready_at FROM unnest(providers) AS of_provider, LATERAL (
        SELECT ready_at FROM fiscalhook_queue
        WHERE namespace = in_namespace AND provider = of_provider AND ready_at <= moment AND account <> ''
        ORDER BY ready_at, position LIMIT 1) AS oldest;
END $$;

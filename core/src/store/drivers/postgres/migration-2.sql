-- Only adds, so processes of version 1 keep working beside it, on the functions that they know.

ALTER TABLE fiscalhook_events ADD COLUMN checksum bigint;

CREATE INDEX fiscalhook_events_queued ON fiscalhook_events (namespace, state, received_at)
    WHERE body IS NOT NULL AND state < 2;

-- How many events with a body are in each state. A finished event is counted under the hour in
-- which it expires, so a count can leave out what has expired and is not yet swept. The others
-- never expire, and are under the hour 2^53. A count is the sum of its slots.
CREATE TABLE fiscalhook_counts (
    hour      bigint NOT NULL,
    state     bigint NOT NULL,
    slot      bigint NOT NULL,
    total     bigint NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    PRIMARY KEY (namespace, hour, state, slot)
) WITH (fillfactor = 50);

CREATE INDEX fiscalhook_counts_expiry ON fiscalhook_counts (hour);

INSERT INTO fiscalhook_counts
SELECT CASE WHEN state < 3 THEN 1::bigint << 53 ELSE expires_at / 3600000 END, state, 0, count(*), namespace
FROM fiscalhook_events WHERE body IS NOT NULL GROUP BY 1, 2, 5;

-- Takes a slot that no other open transaction has, so that writers never wait for each other's counts.
CREATE FUNCTION fiscalhook_free_slot() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    slot int := 0;
BEGIN
    WHILE NOT pg_try_advisory_xact_lock(1718839404, slot) LOOP
        slot := slot + 1;
    END LOOP;
    RETURN slot;
END $$;

-- Triggers keep the counts, so that they are right whichever version, or person, writes an event.
-- They run once a statement: one row updated a million times in a transaction gets slower each time.
CREATE FUNCTION fiscalhook_count() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        DELETE FROM fiscalhook_counts WHERE total <> 0;
        RETURN NULL;
    END IF;
    INSERT INTO fiscalhook_counts AS counts
    SELECT CASE WHEN state < 3 THEN 1::bigint << 53 ELSE expires_at / 3600000 END, state,
        fiscalhook_free_slot(), count(*) * TG_ARGV[0]::int, namespace
    FROM changed WHERE body IS NOT NULL GROUP BY 1, 2, 5
    ON CONFLICT (namespace, hour, state, slot) DO UPDATE SET total = counts.total + excluded.total;
    RETURN NULL;
END $$;

CREATE TRIGGER fiscalhook_count_insert AFTER INSERT ON fiscalhook_events
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION fiscalhook_count('1');
CREATE TRIGGER fiscalhook_count_delete AFTER DELETE ON fiscalhook_events
    REFERENCING OLD TABLE AS changed EXECUTE FUNCTION fiscalhook_count('-1');
CREATE TRIGGER fiscalhook_count_before_update AFTER UPDATE ON fiscalhook_events
    REFERENCING OLD TABLE AS changed EXECUTE FUNCTION fiscalhook_count('-1');
CREATE TRIGGER fiscalhook_count_after_update AFTER UPDATE ON fiscalhook_events
    REFERENCING NEW TABLE AS changed EXECUTE FUNCTION fiscalhook_count('1');
CREATE TRIGGER fiscalhook_count_truncate AFTER TRUNCATE ON fiscalhook_events
    EXECUTE FUNCTION fiscalhook_count();

-- Whoever may use the events may use their counts, whichever role runs this.
DO $$
DECLARE
    granted record;
BEGIN
    FOR granted IN
        SELECT acl.* FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) AS acl
        WHERE oid = 'fiscalhook_events'::regclass
    LOOP
        EXECUTE format('GRANT %s ON fiscalhook_counts TO %s', granted.privilege_type,
            CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END);
    END LOOP;
END $$;

-- UTF-8 as text. A character that the database's encoding lacks becomes a question mark.
CREATE FUNCTION fiscalhook_text(utf8 bytea) RETURNS text LANGUAGE plpgsql STRICT AS $$
BEGIN
    RETURN convert_from(utf8, 'UTF8');
EXCEPTION WHEN untranslatable_character THEN
    -- In hex, a character is one byte and the bytes from 80 to bf that follow it.
    IF encode(utf8, 'hex') ~ '^..([89ab].)*$' THEN
        RETURN '?';
    END IF;
    RETURN (
        SELECT string_agg(fiscalhook_text(decode(digits[1], 'hex')), '' ORDER BY place)
        FROM regexp_matches(encode(utf8, 'hex'), '..(?:[89ab].)*', 'g') WITH ORDINALITY AS characters (digits, place));
END $$;

-- Writes each change if its event and note are still as the caller saw them, and if the time is
-- within the range. Returns what it found. Changes must come in the order of their locks.
CREATE FUNCTION fiscalhook_swap_2(changes jsonb, bodies bytea[], earliest bigint, latest bigint, wait boolean)
RETURNS TABLE (applied boolean, now bigint, found_record bigint[], found_note bigint[], found_reached bigint[])
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    change record;
BEGIN
    FOR change IN SELECT * FROM jsonb_to_recordset(changes) AS (
        lock bigint, key bytea, note bytea, seen_record bigint[], seen_note bigint[],
        state_key bytea, seen_reached bigint[], new_reached bigint[],
        new_record bigint[], new_note bigint[], last_error bytea, body int, checksum bigint,
        namespace text, provider text, version bigint, signed_at bigint,
        account bytea, id bytea, type bytea, ref bytea
    ) LOOP
        applied := pg_try_advisory_xact_lock(change.lock);
        IF wait AND NOT applied THEN
            PERFORM pg_advisory_xact_lock(change.lock);
            applied := true;
        END IF;
        -- An unknown state reads as dead.
        SELECT ARRAY[CASE WHEN state BETWEEN 0 AND 4 THEN state ELSE 2 END,
                token, attempts, due_at, expires_at, (body IS NOT NULL)::int]
            INTO found_record FROM fiscalhook_events WHERE key = change.key FOR UPDATE;
        SELECT ARRAY[mark, token, held_until, expires_at]
            INTO found_note FROM fiscalhook_notes WHERE key = change.note;
        SELECT ARRAY[mark, token, held_until, expires_at]
            INTO found_reached FROM fiscalhook_notes WHERE key = change.state_key;
        now := fiscalhook_now();
        applied := applied AND now BETWEEN earliest AND latest
            AND found_record IS NOT DISTINCT FROM change.seen_record
            AND found_note IS NOT DISTINCT FROM change.seen_note
            AND found_reached IS NOT DISTINCT FROM change.seen_reached;
        RETURN NEXT;
        CONTINUE WHEN NOT applied;

        -- A change that names a namespace replaces the record.
        IF found_record IS NOT NULL AND (change.new_record IS NULL OR change.namespace IS NOT NULL) THEN
            DELETE FROM fiscalhook_events WHERE key = change.key;
        END IF;
        IF change.namespace IS NOT NULL THEN
            INSERT INTO fiscalhook_events (
                state, token, attempts, due_at, expires_at, received_at, signed_at, version, key,
                note, namespace, provider, account, id, type, ref, body, checksum
            ) VALUES (
                change.new_record[1], change.new_record[2], change.new_record[3],
                change.new_record[4], change.new_record[5], now, change.signed_at, change.version,
                change.key, change.note, change.namespace, change.provider, change.account,
                change.id, change.type, change.ref, bodies[change.body], change.checksum
            );
        ELSIF change.new_record <> found_record THEN
            UPDATE fiscalhook_events SET
                state = change.new_record[1], token = change.new_record[2],
                attempts = change.new_record[3], due_at = change.new_record[4],
                expires_at = change.new_record[5],
                last_error = coalesce(fiscalhook_text(change.last_error), last_error)
            WHERE key = change.key;
        END IF;
        IF change.new_note IS DISTINCT FROM found_note THEN
            INSERT INTO fiscalhook_notes VALUES (
                change.new_note[1], change.new_note[2], change.new_note[3], change.new_note[4], change.note
            ) ON CONFLICT (key) DO UPDATE SET
                mark = excluded.mark, token = excluded.token,
                held_until = excluded.held_until, expires_at = excluded.expires_at;
        END IF;
        IF change.new_reached IS DISTINCT FROM found_reached THEN
            INSERT INTO fiscalhook_notes VALUES (
                change.new_reached[1], change.new_reached[2], 0, change.new_reached[4], change.state_key
            ) ON CONFLICT (key) DO UPDATE SET expires_at = excluded.expires_at;
        END IF;
    END LOOP;
END $$;

-- Locks and returns the event that is next in line, passing over those that other workers have.
-- A repeat of a call whose reply was lost gets the event that the call claimed, if it claimed one.
CREATE FUNCTION fiscalhook_next_2(in_namespace text, of_provider text, for_token bigint, is_repeat boolean)
RETURNS TABLE (
    key bytea, note bytea, provider text, account bytea, id bytea, type bytea, ref bytea,
    signed_at bigint, body bytea, checksum bigint, now bigint, found_record bigint[], found_note bigint[],
    found_states text
)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_sort = off SET enable_incremental_sort = off
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    moment bigint;
    e fiscalhook_events;
BEGIN
    -- A repeat waits here until the first call has committed or rolled back.
    PERFORM pg_advisory_xact_lock(for_token);
    moment := fiscalhook_now();
    IF is_repeat THEN
        SELECT * INTO e FROM fiscalhook_events held
        WHERE held.namespace = in_namespace AND held.body IS NOT NULL AND held.state = 1
            AND held.token = for_token
        ORDER BY held.received_at LIMIT 1 FOR UPDATE;
    END IF;
    IF e.key IS NULL THEN
        -- OFFSET 0 keeps each test a look-up by index, never a join over the whole backlog.
        SELECT * INTO e FROM fiscalhook_events due
        WHERE due.namespace = in_namespace AND due.provider = of_provider
            AND due.body IS NOT NULL AND due.state < 2 AND due.state >= 0 AND due.due_at <= moment
            AND NOT EXISTS (
                SELECT FROM fiscalhook_notes n WHERE n.key = due.note AND n.held_until > moment OFFSET 0)
            AND NOT EXISTS (
                SELECT FROM fiscalhook_events earlier
                WHERE earlier.note = due.note AND earlier.version < due.version AND earlier.body IS NOT NULL
                    -- Written as a sum, so that the planner cannot choose an index of the whole queue.
                    AND earlier.state < 3 AND earlier.state + 0 IN (0, 1) AND earlier.due_at <= moment
                OFFSET 0)
        ORDER BY due.due_at, due.position LIMIT 1
        FOR UPDATE OF due SKIP LOCKED;
    END IF;
    RETURN QUERY
    SELECT e.key, e.note, e.provider, e.account, e.id, e.type, e.ref, e.signed_at, e.body, e.checksum, moment,
        ARRAY[e.state, e.token, e.attempts, e.due_at, e.expires_at, 1],
        (SELECT ARRAY[n.mark, n.token, n.held_until, n.expires_at] FROM fiscalhook_notes n WHERE n.key = e.note),
        -- The settled states that the note has reached are under keys that start with its own.
        (SELECT jsonb_object_agg(encode(n.key, 'hex'), ARRAY[n.mark, n.token, n.held_until, n.expires_at])::text
            FROM fiscalhook_notes n WHERE n.key > e.note AND n.key < e.note || decode('ff', 'hex'))
    WHERE e.key IS NOT NULL;
END $$;

-- Reads up to `most` expired events, notes and counts, and deletes them. A note that an unfinished
-- event needs gets another day instead.
CREATE FUNCTION fiscalhook_sweep_2(most bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET jit = off AS $$
DECLARE
    moment bigint := fiscalhook_now();
    expired bytea[];
BEGIN
    DELETE FROM fiscalhook_events WHERE key = ANY (ARRAY(
        SELECT key FROM fiscalhook_events WHERE (body IS NULL OR state >= 3) AND expires_at <= moment
        ORDER BY expires_at LIMIT most FOR UPDATE SKIP LOCKED));
    expired := ARRAY(
        SELECT key FROM fiscalhook_notes WHERE expires_at <= moment
        ORDER BY expires_at LIMIT most FOR UPDATE SKIP LOCKED);
    DELETE FROM fiscalhook_notes n WHERE key = ANY (expired) AND NOT EXISTS (
        SELECT FROM fiscalhook_events WHERE note = n.key AND body IS NOT NULL AND state < 3 OFFSET 0);
    UPDATE fiscalhook_notes SET expires_at = moment + 86400000 WHERE key = ANY (expired);
    DELETE FROM fiscalhook_counts WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM fiscalhook_counts WHERE hour < moment / 3600000
        ORDER BY hour LIMIT most FOR UPDATE SKIP LOCKED));
END $$;

-- Adds up the kept counts, what expires later in this hour, and the leases that have run out.
-- Each ORDER BY is one that only the right index has.
CREATE FUNCTION fiscalhook_counts_of(in_namespace text)
RETURNS TABLE (of_state bigint, part bigint, oldest_age bigint)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET enable_incremental_sort = off SET jit = off AS $$
DECLARE
    moment bigint := fiscalhook_now();
    this_hour bigint := moment / 3600000;
BEGIN
    RETURN QUERY
    WITH overdue AS (
        SELECT count(*) AS total, moment - min(received_at) AS age FROM (
            SELECT received_at FROM fiscalhook_events
            WHERE namespace = in_namespace AND body IS NOT NULL AND state = 1 AND due_at <= moment
            ORDER BY received_at) AS held)
    SELECT state, sum(total)::bigint, NULL::bigint FROM fiscalhook_counts
    WHERE namespace = in_namespace AND hour > this_hour GROUP BY state
    UNION ALL
    SELECT state, count(*), NULL FROM (
        SELECT state FROM fiscalhook_events
        WHERE state >= 3 AND body IS NOT NULL AND namespace = in_namespace
            AND expires_at > moment AND expires_at < (this_hour + 1) * 3600000
        ORDER BY expires_at) AS expiring
    GROUP BY state
    UNION ALL SELECT 1, -total, NULL FROM overdue
    UNION ALL SELECT 0, total, age FROM overdue
    UNION ALL (
        SELECT 0, 0, moment - received_at FROM fiscalhook_events
        WHERE namespace = in_namespace AND body IS NOT NULL AND state = 0
        ORDER BY received_at LIMIT 1);
END $$;

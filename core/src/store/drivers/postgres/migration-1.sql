-- Times are Unix milliseconds. States are 0 waiting, 1 held, 2 dead, 3 done and 4 unmatched.
-- An event's own text is kept as bytes, since text cannot hold NUL.
CREATE TABLE fiscalhook_events (
    position    bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    state       bigint NOT NULL,
    token       bigint NOT NULL,
    attempts    bigint NOT NULL,
    due_at      bigint NOT NULL,
    expires_at  bigint NOT NULL,
    received_at bigint NOT NULL,
    signed_at   bigint NOT NULL,
    version     bigint,
    key         bytea PRIMARY KEY,
    note        bytea,
    namespace   text COLLATE "C" NOT NULL,
    provider    text COLLATE "C" NOT NULL,
    account     bytea NOT NULL,
    id          bytea NOT NULL,
    type        bytea NOT NULL,
    ref         bytea,
    last_error  text,
    body        bytea
) WITH (
    -- A queue leaves dead rows at the head of its index, however large the table is.
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000
);

CREATE INDEX fiscalhook_events_due ON fiscalhook_events (namespace, provider, due_at, position)
    WHERE body IS NOT NULL AND state < 2;
CREATE INDEX fiscalhook_events_unfinished ON fiscalhook_events (note, version)
    WHERE body IS NOT NULL AND state < 3;
CREATE INDEX fiscalhook_events_expiry ON fiscalhook_events (expires_at)
    WHERE body IS NULL OR state >= 3;

CREATE TABLE fiscalhook_notes (
    mark       bigint NOT NULL,
    token      bigint NOT NULL,
    held_until bigint NOT NULL,
    expires_at bigint NOT NULL,
    key        bytea PRIMARY KEY
);

CREATE INDEX fiscalhook_notes_expiry ON fiscalhook_notes (expires_at);

-- The statements live in functions because the server keeps a function's plans, which gives the
-- speed of prepared statements behind a pooler too. A plan may be made while a table is still
-- empty, so each function rules out the plans that would not scale.

CREATE FUNCTION fiscalhook_now() RETURNS bigint LANGUAGE sql
    AS $$ SELECT floor(date_part('epoch', clock_timestamp()) * 1000)::bigint $$;

-- Writes each change if its event and note are still as the caller saw them, and if the time is
-- within the range. Returns what it found. Changes must come in the order of their locks.
CREATE FUNCTION fiscalhook_swap(changes jsonb, bodies bytea[], earliest bigint, latest bigint, wait boolean)
RETURNS TABLE (applied boolean, now bigint, found_record bigint[], found_note bigint[])
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    change record;
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    FOR change IN SELECT * FROM jsonb_to_recordset(changes) AS (
        lock bigint, key bytea, note bytea, seen_record bigint[], seen_note bigint[],
        new_record bigint[], new_note bigint[], last_error text, body int,
        namespace text, provider text, version bigint, signed_at bigint,
        account bytea, id bytea, type bytea, ref bytea
    ) LOOP
        applied := pg_try_advisory_xact_lock(change.lock);
        IF wait AND NOT applied THEN
            PERFORM pg_advisory_xact_lock(change.lock);
            applied := true;
        END IF;
        SELECT ARRAY[state, token, attempts, due_at, expires_at, (body IS NOT NULL)::int]
            INTO found_record FROM fiscalhook_events WHERE key = change.key FOR UPDATE;
        SELECT ARRAY[mark, token, held_until, expires_at]
            INTO found_note FROM fiscalhook_notes WHERE key = change.note;
        now := fiscalhook_now();
        applied := applied AND now BETWEEN earliest AND latest
            AND found_record IS NOT DISTINCT FROM change.seen_record
            AND found_note IS NOT DISTINCT FROM change.seen_note;
        RETURN NEXT;
        CONTINUE WHEN NOT applied;

        -- A change that names a namespace replaces the record.
        IF found_record IS NOT NULL AND (change.new_record IS NULL OR change.namespace IS NOT NULL) THEN
            DELETE FROM fiscalhook_events WHERE key = change.key;
        END IF;
        IF change.namespace IS NOT NULL THEN
            INSERT INTO fiscalhook_events (
                state, token, attempts, due_at, expires_at, received_at, signed_at, version, key,
                note, namespace, provider, account, id, type, ref, body
            ) VALUES (
                change.new_record[1], change.new_record[2], change.new_record[3],
                change.new_record[4], change.new_record[5], now, change.signed_at, change.version,
                change.key, change.note, change.namespace, change.provider, change.account,
                change.id, change.type, change.ref, bodies[change.body]
            );
        ELSIF change.new_record <> found_record THEN
            UPDATE fiscalhook_events SET
                state = change.new_record[1], token = change.new_record[2],
                attempts = change.new_record[3], due_at = change.new_record[4],
                expires_at = change.new_record[5], last_error = coalesce(change.last_error, last_error)
            WHERE key = change.key;
        END IF;
        IF change.new_note IS DISTINCT FROM found_note THEN
            INSERT INTO fiscalhook_notes VALUES (
                change.new_note[1], change.new_note[2], change.new_note[3], change.new_note[4], change.note
            ) ON CONFLICT (key) DO UPDATE SET
                mark = excluded.mark, token = excluded.token,
                held_until = excluded.held_until, expires_at = excluded.expires_at;
        END IF;
    END LOOP;
END $$;

-- Locks and returns the event that is next in line, passing over those that other workers have.
CREATE FUNCTION fiscalhook_next(in_namespace text, of_provider text)
RETURNS TABLE (
    provider text, account bytea, signed_at bigint, body bytea,
    now bigint, found_record bigint[], found_note bigint[]
)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_sort = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    moment bigint := fiscalhook_now();
BEGIN
    -- OFFSET 0 keeps each test a look-up by index, never a join over the whole backlog.
    RETURN QUERY
    SELECT e.provider, e.account, e.signed_at, e.body, moment,
        ARRAY[e.state, e.token, e.attempts, e.due_at, e.expires_at, 1],
        (SELECT ARRAY[n.mark, n.token, n.held_until, n.expires_at] FROM fiscalhook_notes n WHERE n.key = e.note)
    FROM fiscalhook_events e
    WHERE e.namespace = in_namespace AND e.provider = of_provider
        AND e.body IS NOT NULL AND e.state < 2 AND e.due_at <= moment
        AND NOT EXISTS (SELECT FROM fiscalhook_notes n WHERE n.key = e.note AND n.held_until > moment OFFSET 0)
        AND NOT EXISTS (
            SELECT FROM fiscalhook_events earlier
            WHERE earlier.note = e.note AND earlier.version < e.version AND earlier.body IS NOT NULL
                AND earlier.state < 3 AND earlier.state <> 2 AND earlier.due_at <= moment
            OFFSET 0)
    ORDER BY e.due_at, e.position LIMIT 1
    FOR UPDATE OF e SKIP LOCKED;
END $$;

-- Deletes up to `most` expired events, and as many notes that no unfinished event needs.
CREATE FUNCTION fiscalhook_sweep(most bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    moment bigint := fiscalhook_now();
BEGIN
    DELETE FROM fiscalhook_events WHERE key = ANY (ARRAY(
        SELECT key FROM fiscalhook_events WHERE (body IS NULL OR state >= 3) AND expires_at <= moment
        ORDER BY expires_at LIMIT most FOR UPDATE SKIP LOCKED));
    DELETE FROM fiscalhook_notes WHERE key = ANY (ARRAY(
        SELECT key FROM fiscalhook_notes n WHERE expires_at <= moment AND NOT EXISTS (
            SELECT FROM fiscalhook_events WHERE note = n.key AND body IS NOT NULL AND state < 3 OFFSET 0)
        ORDER BY expires_at LIMIT most FOR UPDATE SKIP LOCKED));
END $$;

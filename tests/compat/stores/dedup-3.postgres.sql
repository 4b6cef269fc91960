SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.fiscalhook_change AS (
	must_wait boolean,
	key bytea,
	note bytea,
	state_key bytea,
	seen_record bigint[],
	seen_note bigint[],
	seen_reached bigint[],
	new_record bigint[],
	new_note bigint[],
	new_reached bigint[],
	last_error bytea,
	namespace text,
	provider text,
	version bigint,
	signed_at bigint,
	account bytea,
	id bytea,
	type bytea,
	ref bytea,
	body integer,
	checksum bigint,
	kind text,
	is_query boolean,
	note_id bytea
);
CREATE FUNCTION public.fiscalhook_count() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    AS $$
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
CREATE FUNCTION public.fiscalhook_counts_of(in_namespace text) RETURNS TABLE(of_state bigint, part bigint, oldest_age bigint)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION public.fiscalhook_due_of(in_namespace text, providers text[]) RETURNS TABLE(of_state bigint, part bigint, oldest_age bigint)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION public.fiscalhook_enqueue() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    SET enable_seqscan TO 'off'
    AS $$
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
CREATE FUNCTION public.fiscalhook_follow_leases() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
    UPDATE fiscalhook_queue queue
    SET ready_at = greatest(due_at, (SELECT held_until FROM fiscalhook_notes WHERE key = queue.key))
    WHERE key = ANY (ARRAY(SELECT key FROM changed))
        AND ready_at <> greatest(due_at, (SELECT held_until FROM fiscalhook_notes WHERE key = queue.key));
    RETURN NULL;
END $$;
CREATE FUNCTION public.fiscalhook_free_slot() RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    slot int := 0;
BEGIN
    WHILE NOT pg_try_advisory_xact_lock(1718839404, slot) LOOP
        slot := slot + 1;
    END LOOP;
    RETURN slot;
END $$;
CREATE FUNCTION public.fiscalhook_next(in_namespace text, of_provider text) RETURNS TABLE(provider text, account bytea, signed_at bigint, body bytea, now bigint, found_record bigint[], found_note bigint[])
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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
CREATE FUNCTION public.fiscalhook_next_2(in_namespace text, of_provider text, for_token bigint, is_repeat boolean) RETURNS TABLE(key bytea, note bytea, provider text, account bytea, id bytea, type bytea, ref bytea, signed_at bigint, body bytea, checksum bigint, now bigint, found_record bigint[], found_note bigint[], found_states text)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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
CREATE FUNCTION public.fiscalhook_next_3(in_namespace text, of_provider text, tokens bigint[], is_repeat boolean, first_account bytea, busy bytea[]) RETURNS TABLE(key bytea, note bytea, provider text, account bytea, id bytea, type bytea, ref bytea, signed_at bigint, body bytea, checksum bigint, query_kind text, now bigint, found_record bigint[], found_note bigint[], found_states text, next_account bytea, last_token bigint)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET enable_incremental_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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
CREATE FUNCTION public.fiscalhook_now() RETURNS bigint
    LANGUAGE sql
    AS $$ SELECT floor(date_part('epoch', clock_timestamp()) * 1000)::bigint $$;
CREATE FUNCTION public.fiscalhook_requeue() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    SET enable_seqscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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
CREATE FUNCTION public.fiscalhook_swap(changes jsonb, bodies bytea[], earliest bigint, latest bigint, wait boolean) RETURNS TABLE(applied boolean, now bigint, found_record bigint[], found_note bigint[])
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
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
CREATE FUNCTION public.fiscalhook_swap_2(changes jsonb, bodies bytea[], earliest bigint, latest bigint, wait boolean) RETURNS TABLE(applied boolean, now bigint, found_record bigint[], found_note bigint[], found_reached bigint[])
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION public.fiscalhook_swap_3(locks bigint[], changes json, bodies bytea[], earliest bigint, latest bigint) RETURNS TABLE(applied boolean, now bigint, found_record bigint[], found_note bigint[], found_reached bigint[])
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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
CREATE FUNCTION public.fiscalhook_sweep(most bigint) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION public.fiscalhook_sweep_2(most bigint) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION public.fiscalhook_text(utf8 bytea) RETURNS text
    LANGUAGE plpgsql STRICT
    AS $_$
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
END $_$;
CREATE FUNCTION public.fiscalhook_try_lock(note_key bytea) RETURNS boolean
    LANGUAGE sql
    AS $$ SELECT pg_try_advisory_xact_lock(('x' || encode(substr(note_key, 1, 8), 'hex'))::bit(64)::bigint) $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.fiscalhook_counts (
    hour bigint NOT NULL,
    state bigint NOT NULL,
    slot bigint NOT NULL,
    total bigint NOT NULL,
    namespace text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='50');
CREATE TABLE public.fiscalhook_events (
    "position" bigint NOT NULL,
    state bigint NOT NULL,
    token bigint NOT NULL,
    attempts bigint NOT NULL,
    due_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    received_at bigint NOT NULL,
    signed_at bigint NOT NULL,
    version bigint,
    key bytea NOT NULL,
    note bytea,
    namespace text NOT NULL COLLATE pg_catalog."C",
    provider text NOT NULL COLLATE pg_catalog."C",
    account bytea NOT NULL,
    id bytea NOT NULL,
    type bytea NOT NULL,
    ref bytea,
    last_error text,
    body bytea,
    checksum bigint,
    put_off_at bigint DEFAULT 0 NOT NULL,
    ending bigint DEFAULT 0 NOT NULL,
    is_query boolean DEFAULT false NOT NULL,
    kind text,
    note_id bytea
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
ALTER TABLE public.fiscalhook_events ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.fiscalhook_events_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.fiscalhook_notes (
    mark bigint NOT NULL,
    token bigint NOT NULL,
    held_until bigint NOT NULL,
    expires_at bigint NOT NULL,
    key bytea NOT NULL
);
CREATE TABLE public.fiscalhook_queue (
    due_at bigint NOT NULL,
    ready_at bigint NOT NULL,
    "position" bigint NOT NULL,
    key bytea NOT NULL,
    namespace text NOT NULL COLLATE pg_catalog."C",
    provider text NOT NULL COLLATE pg_catalog."C",
    account bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000');
CREATE TABLE public.fiscalhook_schema (
    name text NOT NULL,
    version bigint NOT NULL
);
COPY public.fiscalhook_counts (hour, state, slot, total, namespace) FROM stdin;
1376482	3	0	1	default
9007199254740992	2	0	1	default
9007199254740992	0	0	0	default
1376482	4	0	1	default
9007199254740992	1	0	1	default
9007199254740992	0	0	1	loja-2
\.
COPY public.fiscalhook_events ("position", state, token, attempts, due_at, expires_at, received_at, signed_at, version, key, note, namespace, provider, account, id, type, ref, last_error, body, checksum, put_off_at, ending, is_query, kind, note_id) FROM stdin;
1	3	2182940643987617691	1	1798584230238	4955337830235	1798584230238	1798584230000	4517928659466500	\\xedb5230e8e76eb0d4ec78a4b98f4798200cafff0d0d671b4d0aac8a794f1dd94	\\x9efc546003c3f49e8e643e22e41a343dcc99f7251bf9350f9b55460cacdd28e4	default	emissornfe	\\x	\\x696e6c696e65	\\x6e66652e63616e63656c616461	\\x502d31	\N	\N	\N	0	1	f	cancelled	\N
2	1	5427179561393351757	1	4952184230242	4955337830242	1798584230247	1798584230000	4517928659466499	\\x45dfd306ebac9a2c94892cd8ce8ca973115b75b7228c3f31af20b938cf5f941e	\\x4275d7e14714b34429fcee806149721f6989e8e8beab9e6a9023a4ce1c10a3b6	default	emissornfe	\\x	\\x6f70656e	\\x6e66652e6175746f72697a616461	\\x502d32	\N	\N	\N	0	0	f	authorized	\N
3	3	8478212527899483175	1	1798584230284	4955337830270	1798584230272	1798584230000	14329032096002	\\x01b2ef02486fba3d761a2f04de732fb0a9af92e19cf756d00271fabeae50a038	\\x1885f6eda0055ffeb870a0b5fafd431d90a83ca33edfbf541e3c4850091c03d5	default	emissornfe	\\x61c3a7c3a36f	\\x646f6e65	\\x6e66652e72656a656974616461	\\x502d33	\N	\\x7b226964223a22646f6e65222c226576656e746f223a226e66652e72656a656974616461222c2263726961646f5f656d223a22323032362d31302d30345431353a35303a31322b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d33222c226461646f73223a7b22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d33222c22616d6269656e7465223a22686f6d6f6c6f676163616f222c22737461747573223a2272656a65697461646f222c226e756d65726f223a2237222c227365726965223a2231222c2263686176655f6e6665223a6e756c6c2c2270726f746f636f6c6f5f736566617a223a6e756c6c2c227374617475735f736566617a223a22373738222c226d656e736167656d5f736566617a223a2252656a65695c75303065375c75303065336f3a20496e666f726d61646f204e434d20696e6578697374656e7465222c226d656e736167656d223a6e756c6c2c2276616c6f725f746f74616c223a3131352c226175746f72697a6164615f656d223a6e756c6c2c2263616d696e686f5f786d6c5f6e6f74615f66697363616c223a6e756c6c2c2263616d696e686f5f64616e6665223a6e756c6c2c226576656e746f73223a5b5d7d7d	-1944173213959138260	0	1	f	rejected	\N
4	2	4870951977614103551	1	1798584240299	4955337830290	1798584230293	1798584230000	4517928659466499	\\xf8500b726fdf52dc35bb6f0bf849f540c51dccd17046e112ebefddb95c4ba01e	\\x4f766938cfab1173f47a1575750cb7b5fc37542d4d2eb9898a28c21b8f86c46d	default	emitza	\\x	\\x64656164	\\x6e66652e617574686f72697a6564	\\x502d34	o ERP não respondeu	\\x7b226964223a2264656164222c226576656e74223a226e66652e617574686f72697a6564222c22637265617465644174223a22323032362d31302d30345431353a35303a31322e3030305a222c2264617461223a7b226964223a22643663656461393336323064336239326236396331386438222c2265787465726e616c4964223a22502d34222c22636f6d70616e794964223a22363731306131623263336434653566363031323334353637222c22656e7669726f6e6d656e74223a22686f6d6f6c6f676174696f6e222c22736572696573223a312c226e756d626572223a34322c226163636573734b6579223a223335323631303131323232333333303030313831353530303130303030303030343231343832393137333633222c2270726f746f636f6c223a22313335323630303030303030303432222c22617574686f72697a65644174223a22323032362d31302d30345431353a35303a31322e3030305a227d7d	5607508738470757665	0	6	f	authorized	\N
5	1	4304257586668896469	1	4952184230318	4955337830303	1798584230306	1798584230000	4517928659466499	\\x6a6c9c061abbc1d7053772cd1629053a638d13ee60879b0b6720db7a8d880c2a	\\x4ccbd5d685c914b2ec67d8c2df4e6bf9b7dbfde2a77e7f0fdb67495a83d5f64a	default	emissornfe	\\x	\\x68656c6400270a	\\x6e66652e6175746f72697a616461	\\x502d35	\N	\\x7b226964223a2268656c645c7530303030275c6e222c226576656e746f223a226e66652e6175746f72697a616461222c2263726961646f5f656d223a22323032362d31302d30345431353a35303a31322b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d35222c226461646f73223a7b22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d35222c22616d6269656e7465223a22686f6d6f6c6f676163616f222c22737461747573223a226175746f72697a61646f222c226e756d65726f223a2237222c227365726965223a2231222c2263686176655f6e6665223a223335323631303131323232333333303030313831353530303130303030303030303731343435353035303832222c2270726f746f636f6c6f5f736566617a223a22313335323630303030303030303031222c227374617475735f736566617a223a22313030222c226d656e736167656d5f736566617a223a224175746f72697a61646f206f2075736f206461204e462d65222c226d656e736167656d223a6e756c6c2c2276616c6f725f746f74616c223a3131352c226175746f72697a6164615f656d223a22323032362d31302d30345431353a35303a31322b30303a3030222c2263616d696e686f5f786d6c5f6e6f74615f66697363616c223a2268747470733a5c2f5c2f6170692e6578616d706c652e636f6d5c2f6170695c2f76325c2f6e66655c2f502d355c2f786d6c3f636e706a5f656d6974656e74653d3131323232333333303030313831222c2263616d696e686f5f64616e6665223a2268747470733a5c2f5c2f6170692e6578616d706c652e636f6d5c2f6170695c2f76325c2f6e66655c2f502d355c2f64616e66653f636e706a5f656d6974656e74653d3131323232333333303030313831222c226576656e746f73223a5b5d7d7d	-4816540331591652824	0	0	f	authorized	\N
6	4	3576743452688682799	1	1798584230328	4955337830321	1798584230323	1798584230000	14329032096001	\\x2204660420327e0df8036e5567d4b1c091bf6ee601adb932776b7ef817fdd1a5	\\x71bef9d65dc24e61c8d9d6ce57413899060c0d62620511aa91035f93ab373179	default	emissornfe	\\x	\\x756e6d617463686564	\\x6e66652e70656e64656e7465	\\x502d36	\N	\\x7b226964223a22756e6d617463686564222c226576656e746f223a226e66652e70656e64656e7465222c2263726961646f5f656d223a22323032362d31302d30345431353a35303a31322b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d36222c226461646f73223a7b22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d36222c22616d6269656e7465223a22686f6d6f6c6f676163616f222c22737461747573223a2270656e64656e7465222c226e756d65726f223a2237222c227365726965223a2231222c2263686176655f6e6665223a6e756c6c2c2270726f746f636f6c6f5f736566617a223a6e756c6c2c227374617475735f736566617a223a6e756c6c2c226d656e736167656d5f736566617a223a6e756c6c2c226d656e736167656d223a2250726f6475746f2073656d20726567726120646520747269627574615c75303065375c75303065336f2e222c2276616c6f725f746f74616c223a3131352c226175746f72697a6164615f656d223a6e756c6c2c2263616d696e686f5f786d6c5f6e6f74615f66697363616c223a6e756c6c2c2263616d696e686f5f64616e6665223a6e756c6c2c226576656e746f73223a5b5d7d7d	7581853032856948985	0	0	f	pending	\N
7	0	0	0	1798584230332	4955337830332	1798584230334	1798584230000	4517928659466500	\\x02d8efcc2434e6772358b9c4ada9961ff38684a2d2f5cb3881e501ac5e9195aa	\\x13897c5435375ccabd666f543662c61ab1a8b65582d380b7d84659d2abee2f43	loja-2	emissornfe	\\x	\\x647565	\\x6e66652e64656e6567616461	\\x502d37	\N	\\x7b226964223a22647565222c226576656e746f223a226e66652e64656e6567616461222c2263726961646f5f656d223a22323032362d31302d30345431353a35303a31322b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d37222c226461646f73223a7b22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d37222c22616d6269656e7465223a22686f6d6f6c6f676163616f222c22737461747573223a2264656e656761646f222c226e756d65726f223a2237222c227365726965223a2231222c2263686176655f6e6665223a223335323631303131323232333333303030313831353530303130303030303030303731343435353035303832222c2270726f746f636f6c6f5f736566617a223a22313335323630303030303030303031222c227374617475735f736566617a223a22333032222c226d656e736167656d5f736566617a223a2255736f2044656e656761646f3a204972726567756c617269646164652066697363616c20646f2064657374696e61745c753030653172696f222c226d656e736167656d223a6e756c6c2c2276616c6f725f746f74616c223a3131352c226175746f72697a6164615f656d223a6e756c6c2c2263616d696e686f5f786d6c5f6e6f74615f66697363616c223a6e756c6c2c2263616d696e686f5f64616e6665223a6e756c6c2c226576656e746f73223a5b5d7d7d	-7163930494853004800	0	0	f	denied	\N
\.
COPY public.fiscalhook_notes (mark, token, held_until, expires_at, key) FROM stdin;
4517928659466500	2182940643987617691	0	4955337830235	\\x9efc546003c3f49e8e643e22e41a343dcc99f7251bf9350f9b55460cacdd28e4
4517928659466500	7905263266345446157	0	4955337830238	\\x9efc546003c3f49e8e643e22e41a343dcc99f7251bf9350f9b55460cacdd28e463616e63656c6c6564
4517928659466499	5427179561393351757	4952184230242	4955337830242	\\x4275d7e14714b34429fcee806149721f6989e8e8beab9e6a9023a4ce1c10a3b6
4517928659466499	0	0	4955337830242	\\x4275d7e14714b34429fcee806149721f6989e8e8beab9e6a9023a4ce1c10a3b6617574686f72697a6564
14329032096002	8478212527899483175	0	4955337830278	\\x1885f6eda0055ffeb870a0b5fafd431d90a83ca33edfbf541e3c4850091c03d5
4517928659466499	4870951977614103551	0	4955337830298	\\x4f766938cfab1173f47a1575750cb7b5fc37542d4d2eb9898a28c21b8f86c46d
4517928659466499	0	0	4955337830299	\\x4f766938cfab1173f47a1575750cb7b5fc37542d4d2eb9898a28c21b8f86c46d617574686f72697a6564
4517928659466499	4304257586668896469	4952184230318	4955337830318	\\x4ccbd5d685c914b2ec67d8c2df4e6bf9b7dbfde2a77e7f0fdb67495a83d5f64a
14329032096001	3576743452688682799	0	4955337830325	\\x71bef9d65dc24e61c8d9d6ce57413899060c0d62620511aa91035f93ab373179
14329032096001	0	0	4955337830328	\\x71bef9d65dc24e61c8d9d6ce57413899060c0d62620511aa91035f93ab37317970656e64696e67
\.
COPY public.fiscalhook_queue (due_at, ready_at, "position", key, namespace, provider, account) FROM stdin;
4952184230318	4952184230318	5	\\x4ccbd5d685c914b2ec67d8c2df4e6bf9b7dbfde2a77e7f0fdb67495a83d5f64a	default	emissornfe	\\xe3b0c44298fc1c14
1798584230332	1798584230332	7	\\x13897c5435375ccabd666f543662c61ab1a8b65582d380b7d84659d2abee2f43	loja-2	emissornfe	\\xe3b0c44298fc1c14
\.
COPY public.fiscalhook_schema (name, version) FROM stdin;
dedup	1
dedup:applied	3
\.
SELECT pg_catalog.setval('public.fiscalhook_events_position_seq', 7, true);
ALTER TABLE ONLY public.fiscalhook_counts
    ADD CONSTRAINT fiscalhook_counts_pkey PRIMARY KEY (namespace, hour, state, slot);
ALTER TABLE ONLY public.fiscalhook_events
    ADD CONSTRAINT fiscalhook_events_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.fiscalhook_events
    ADD CONSTRAINT fiscalhook_events_position_key UNIQUE ("position");
ALTER TABLE ONLY public.fiscalhook_notes
    ADD CONSTRAINT fiscalhook_notes_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.fiscalhook_queue
    ADD CONSTRAINT fiscalhook_queue_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.fiscalhook_schema
    ADD CONSTRAINT fiscalhook_schema_pkey PRIMARY KEY (name);
CREATE INDEX fiscalhook_counts_expiry ON public.fiscalhook_counts USING btree (hour);
CREATE INDEX fiscalhook_events_dead ON public.fiscalhook_events USING btree (namespace, sha256(account), (("position" + 0))) WHERE ((body IS NOT NULL) AND (state = 2));
CREATE INDEX fiscalhook_events_expiry ON public.fiscalhook_events USING btree (expires_at) WHERE ((body IS NULL) OR (state >= 3));
CREATE INDEX fiscalhook_events_of_note ON public.fiscalhook_events USING btree (COALESCE(note, key), due_at, "position") WHERE ((body IS NOT NULL) AND (state < 2));
CREATE INDEX fiscalhook_events_queued ON public.fiscalhook_events USING btree (namespace, state, received_at) WHERE ((body IS NOT NULL) AND (state < 2));
CREATE INDEX fiscalhook_events_reference ON public.fiscalhook_events USING btree (substr(COALESCE(note_id, ref), 1, 64));
CREATE INDEX fiscalhook_events_retry ON public.fiscalhook_events USING btree (namespace, due_at) WHERE ((body IS NOT NULL) AND (state = 0) AND ((attempts > 0) OR (put_off_at > 0)));
CREATE INDEX fiscalhook_events_unfinished ON public.fiscalhook_events USING btree (note, version) WHERE ((body IS NOT NULL) AND (state < 3));
CREATE INDEX fiscalhook_notes_expiry ON public.fiscalhook_notes USING btree (expires_at);
CREATE INDEX fiscalhook_queue_account ON public.fiscalhook_queue USING btree (namespace, provider, account, ready_at, "position");
CREATE INDEX fiscalhook_queue_ready ON public.fiscalhook_queue USING btree (namespace, provider, ready_at, "position") WHERE (account <> '\x'::bytea);
CREATE TRIGGER fiscalhook_count_after_update AFTER UPDATE ON public.fiscalhook_events REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_count('1');
CREATE TRIGGER fiscalhook_count_before_update AFTER UPDATE ON public.fiscalhook_events REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_count('-1');
CREATE TRIGGER fiscalhook_count_delete AFTER DELETE ON public.fiscalhook_events REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_count('-1');
CREATE TRIGGER fiscalhook_count_insert AFTER INSERT ON public.fiscalhook_events REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_count('1');
CREATE TRIGGER fiscalhook_count_truncate AFTER TRUNCATE ON public.fiscalhook_events FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_count();
CREATE TRIGGER fiscalhook_queue_delete AFTER DELETE ON public.fiscalhook_events FOR EACH ROW WHEN (((old.body IS NOT NULL) AND (old.state < 2))) EXECUTE FUNCTION public.fiscalhook_requeue();
CREATE TRIGGER fiscalhook_queue_first_lease AFTER INSERT ON public.fiscalhook_notes REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_follow_leases();
CREATE TRIGGER fiscalhook_queue_insert AFTER INSERT ON public.fiscalhook_events FOR EACH ROW WHEN (((new.body IS NOT NULL) AND (new.state = ANY (ARRAY[(0)::bigint, (1)::bigint])))) EXECUTE FUNCTION public.fiscalhook_enqueue();
CREATE TRIGGER fiscalhook_queue_lease AFTER UPDATE ON public.fiscalhook_notes REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_follow_leases();
CREATE TRIGGER fiscalhook_queue_truncate AFTER TRUNCATE ON public.fiscalhook_events FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_requeue();
CREATE TRIGGER fiscalhook_queue_update AFTER UPDATE ON public.fiscalhook_events REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_requeue();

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
CREATE FUNCTION public.fiscalhook_now() RETURNS bigint
    LANGUAGE sql
    AS $$ SELECT floor(date_part('epoch', clock_timestamp()) * 1000)::bigint $$;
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
    checksum bigint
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
CREATE TABLE public.fiscalhook_schema (
    name text NOT NULL,
    version bigint NOT NULL
);
COPY public.fiscalhook_counts (hour, state, slot, total, namespace) FROM stdin;
1376423	3	0	1	default
9007199254740992	2	0	1	default
9007199254740992	0	0	0	default
1376423	4	0	1	default
9007199254740992	1	0	1	default
9007199254740992	0	0	1	loja-2
\.
COPY public.fiscalhook_events ("position", state, token, attempts, due_at, expires_at, received_at, signed_at, version, key, note, namespace, provider, account, id, type, ref, last_error, body, checksum) FROM stdin;
1	3	3985112580175027307	0	1798370326729	4955123926728	1798370326729	1798370326000	4517928659466500	\\xedb5230e8e76eb0d4ec78a4b98f4798200cafff0d0d671b4d0aac8a794f1dd94	\\x9efc546003c3f49e8e643e22e41a343dcc99f7251bf9350f9b55460cacdd28e4	default	emissornfe	\\x	\\x696e6c696e65	\\x6e66652e63616e63656c616461	\\x502d31	\N	\N	\N
2	1	6661065365442788435	0	4951970326733	4955123926733	1798370326737	1798370326000	4517928659466499	\\x45dfd306ebac9a2c94892cd8ce8ca973115b75b7228c3f31af20b938cf5f941e	\\x4275d7e14714b34429fcee806149721f6989e8e8beab9e6a9023a4ce1c10a3b6	default	emissornfe	\\x	\\x6f70656e	\\x6e66652e6175746f72697a616461	\\x502d32	\N	\N	\N
3	3	4074041769137916355	1	1798370326778	4955123926769	1798370326771	1798370326000	14329032096002	\\x01b2ef02486fba3d761a2f04de732fb0a9af92e19cf756d00271fabeae50a038	\\x1885f6eda0055ffeb870a0b5fafd431d90a83ca33edfbf541e3c4850091c03d5	default	emissornfe	\\x61c3a7c3a36f	\\x646f6e65	\\x6e66652e72656a656974616461	\\x502d33	\N	\\x7b226964223a22646f6e65222c226576656e746f223a226e66652e72656a656974616461222c2263726961646f5f656d223a22323032362d31302d30345431353a35303a31322b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d33222c226461646f73223a7b22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d33222c22616d6269656e7465223a22686f6d6f6c6f676163616f222c22737461747573223a2272656a65697461646f222c226e756d65726f223a2237222c227365726965223a2231222c2263686176655f6e6665223a6e756c6c2c2270726f746f636f6c6f5f736566617a223a6e756c6c2c227374617475735f736566617a223a22373738222c226d656e736167656d5f736566617a223a2252656a65695c75303065375c75303065336f3a20496e666f726d61646f204e434d20696e6578697374656e7465222c226d656e736167656d223a6e756c6c2c2276616c6f725f746f74616c223a3131352c226175746f72697a6164615f656d223a6e756c6c2c2263616d696e686f5f786d6c5f6e6f74615f66697363616c223a6e756c6c2c2263616d696e686f5f64616e6665223a6e756c6c2c226576656e746f73223a5b5d7d7d	-1944173213959138260
4	2	8058486446806043789	1	1798370336788	4955123926783	1798370326785	1798370326000	4517928659466499	\\xf8500b726fdf52dc35bb6f0bf849f540c51dccd17046e112ebefddb95c4ba01e	\\x4f766938cfab1173f47a1575750cb7b5fc37542d4d2eb9898a28c21b8f86c46d	default	emitza	\\x	\\x64656164	\\x6e66652e617574686f72697a6564	\\x502d34	o ERP não respondeu	\\x7b226964223a2264656164222c226576656e74223a226e66652e617574686f72697a6564222c22637265617465644174223a22323032362d31302d30345431353a35303a31322e3030305a222c2264617461223a7b226964223a22643663656461393336323064336239326236396331386438222c2265787465726e616c4964223a22502d34222c22636f6d70616e794964223a22363731306131623263336434653566363031323334353637222c22656e7669726f6e6d656e74223a22686f6d6f6c6f676174696f6e222c22736572696573223a312c226e756d626572223a34322c226163636573734b6579223a223335323631303131323232333333303030313831353530303130303030303030343231343832393137333633222c2270726f746f636f6c223a22313335323630303030303030303432222c22617574686f72697a65644174223a22323032362d31302d30345431353a35303a31322e3030305a227d7d	5607508738470757665
5	1	6863376257467852799	1	4951970326799	4955123926790	1798370326792	1798370326000	4517928659466499	\\x6a6c9c061abbc1d7053772cd1629053a638d13ee60879b0b6720db7a8d880c2a	\\x4ccbd5d685c914b2ec67d8c2df4e6bf9b7dbfde2a77e7f0fdb67495a83d5f64a	default	emissornfe	\\x	\\x68656c6400270a	\\x6e66652e6175746f72697a616461	\\x502d35	\N	\\x7b226964223a2268656c645c7530303030275c6e222c226576656e746f223a226e66652e6175746f72697a616461222c2263726961646f5f656d223a22323032362d31302d30345431353a35303a31322b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d35222c226461646f73223a7b22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d35222c22616d6269656e7465223a22686f6d6f6c6f676163616f222c22737461747573223a226175746f72697a61646f222c226e756d65726f223a2237222c227365726965223a2231222c2263686176655f6e6665223a223335323631303131323232333333303030313831353530303130303030303030303731343435353035303832222c2270726f746f636f6c6f5f736566617a223a22313335323630303030303030303031222c227374617475735f736566617a223a22313030222c226d656e736167656d5f736566617a223a224175746f72697a61646f206f2075736f206461204e462d65222c226d656e736167656d223a6e756c6c2c2276616c6f725f746f74616c223a3131352c226175746f72697a6164615f656d223a22323032362d31302d30345431353a35303a31322b30303a3030222c2263616d696e686f5f786d6c5f6e6f74615f66697363616c223a2268747470733a5c2f5c2f6170692e6578616d706c652e636f6d5c2f6170695c2f76325c2f6e66655c2f502d355c2f786d6c3f636e706a5f656d6974656e74653d3131323232333333303030313831222c2263616d696e686f5f64616e6665223a2268747470733a5c2f5c2f6170692e6578616d706c652e636f6d5c2f6170695c2f76325c2f6e66655c2f502d355c2f64616e66653f636e706a5f656d6974656e74653d3131323232333333303030313831222c226576656e746f73223a5b5d7d7d	-4816540331591652824
6	4	7891249955257996169	1	1798370326805	4955123926800	1798370326802	1798370326000	14329032096001	\\x2204660420327e0df8036e5567d4b1c091bf6ee601adb932776b7ef817fdd1a5	\\x71bef9d65dc24e61c8d9d6ce57413899060c0d62620511aa91035f93ab373179	default	emissornfe	\\x	\\x756e6d617463686564	\\x6e66652e70656e64656e7465	\\x502d36	\N	\\x7b226964223a22756e6d617463686564222c226576656e746f223a226e66652e70656e64656e7465222c2263726961646f5f656d223a22323032362d31302d30345431353a35303a31322b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d36222c226461646f73223a7b22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d36222c22616d6269656e7465223a22686f6d6f6c6f676163616f222c22737461747573223a2270656e64656e7465222c226e756d65726f223a2237222c227365726965223a2231222c2263686176655f6e6665223a6e756c6c2c2270726f746f636f6c6f5f736566617a223a6e756c6c2c227374617475735f736566617a223a6e756c6c2c226d656e736167656d5f736566617a223a6e756c6c2c226d656e736167656d223a2250726f6475746f2073656d20726567726120646520747269627574615c75303065375c75303065336f2e222c2276616c6f725f746f74616c223a3131352c226175746f72697a6164615f656d223a6e756c6c2c2263616d696e686f5f786d6c5f6e6f74615f66697363616c223a6e756c6c2c2263616d696e686f5f64616e6665223a6e756c6c2c226576656e746f73223a5b5d7d7d	7581853032856948985
7	0	0	0	1798370326809	4955123926809	1798370326809	1798370326000	4517928659466500	\\x02d8efcc2434e6772358b9c4ada9961ff38684a2d2f5cb3881e501ac5e9195aa	\\x13897c5435375ccabd666f543662c61ab1a8b65582d380b7d84659d2abee2f43	loja-2	emissornfe	\\x	\\x647565	\\x6e66652e64656e6567616461	\\x502d37	\N	\\x7b226964223a22647565222c226576656e746f223a226e66652e64656e6567616461222c2263726961646f5f656d223a22323032362d31302d30345431353a35303a31322b30303a3030222c22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d37222c226461646f73223a7b22636e706a5f656d6974656e7465223a223131323232333333303030313831222c22726566223a22502d37222c22616d6269656e7465223a22686f6d6f6c6f676163616f222c22737461747573223a2264656e656761646f222c226e756d65726f223a2237222c227365726965223a2231222c2263686176655f6e6665223a223335323631303131323232333333303030313831353530303130303030303030303731343435353035303832222c2270726f746f636f6c6f5f736566617a223a22313335323630303030303030303031222c227374617475735f736566617a223a22333032222c226d656e736167656d5f736566617a223a2255736f2044656e656761646f3a204972726567756c617269646164652066697363616c20646f2064657374696e61745c753030653172696f222c226d656e736167656d223a6e756c6c2c2276616c6f725f746f74616c223a3131352c226175746f72697a6164615f656d223a6e756c6c2c2263616d696e686f5f786d6c5f6e6f74615f66697363616c223a6e756c6c2c2263616d696e686f5f64616e6665223a6e756c6c2c226576656e746f73223a5b5d7d7d	-7163930494853004800
\.
COPY public.fiscalhook_notes (mark, token, held_until, expires_at, key) FROM stdin;
4517928659466500	3985112580175027307	0	4955123926728	\\x9efc546003c3f49e8e643e22e41a343dcc99f7251bf9350f9b55460cacdd28e4
4517928659466500	7905263266345446157	0	4955123926729	\\x9efc546003c3f49e8e643e22e41a343dcc99f7251bf9350f9b55460cacdd28e463616e63656c6c6564
4517928659466499	6661065365442788435	4951970326733	4955123926733	\\x4275d7e14714b34429fcee806149721f6989e8e8beab9e6a9023a4ce1c10a3b6
14329032096002	4074041769137916355	0	4955123926776	\\x1885f6eda0055ffeb870a0b5fafd431d90a83ca33edfbf541e3c4850091c03d5
4517928659466499	8058486446806043789	0	4955123926787	\\x4f766938cfab1173f47a1575750cb7b5fc37542d4d2eb9898a28c21b8f86c46d
4517928659466499	6863376257467852799	4951970326799	4955123926799	\\x4ccbd5d685c914b2ec67d8c2df4e6bf9b7dbfde2a77e7f0fdb67495a83d5f64a
14329032096001	7891249955257996169	0	4955123926804	\\x71bef9d65dc24e61c8d9d6ce57413899060c0d62620511aa91035f93ab373179
\.
COPY public.fiscalhook_schema (name, version) FROM stdin;
dedup	1
dedup:applied	2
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
ALTER TABLE ONLY public.fiscalhook_schema
    ADD CONSTRAINT fiscalhook_schema_pkey PRIMARY KEY (name);
CREATE INDEX fiscalhook_counts_expiry ON public.fiscalhook_counts USING btree (hour);
CREATE INDEX fiscalhook_events_due ON public.fiscalhook_events USING btree (namespace, provider, due_at, "position") WHERE ((body IS NOT NULL) AND (state < 2));
CREATE INDEX fiscalhook_events_expiry ON public.fiscalhook_events USING btree (expires_at) WHERE ((body IS NULL) OR (state >= 3));
CREATE INDEX fiscalhook_events_queued ON public.fiscalhook_events USING btree (namespace, state, received_at) WHERE ((body IS NOT NULL) AND (state < 2));
CREATE INDEX fiscalhook_events_unfinished ON public.fiscalhook_events USING btree (note, version) WHERE ((body IS NOT NULL) AND (state < 3));
CREATE INDEX fiscalhook_notes_expiry ON public.fiscalhook_notes USING btree (expires_at);
CREATE TRIGGER fiscalhook_count_after_update AFTER UPDATE ON public.fiscalhook_events REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_count('1');
CREATE TRIGGER fiscalhook_count_before_update AFTER UPDATE ON public.fiscalhook_events REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_count('-1');
CREATE TRIGGER fiscalhook_count_delete AFTER DELETE ON public.fiscalhook_events REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_count('-1');
CREATE TRIGGER fiscalhook_count_insert AFTER INSERT ON public.fiscalhook_events REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_count('1');
CREATE TRIGGER fiscalhook_count_truncate AFTER TRUNCATE ON public.fiscalhook_events FOR EACH STATEMENT EXECUTE FUNCTION public.fiscalhook_count();

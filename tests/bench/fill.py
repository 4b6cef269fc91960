"""Fills stores by SQL, with copies of one row. Through the product it would take minutes."""

import contextlib
import sqlite3

from support.deliveries import SECRET
from support.servers import is_mysql, sql

import fiscalhook

# On the other stores, triggers write these.
MARIADB_QUEUE_AND_COUNTS = """
    INSERT INTO fiscalhook_queue
    SELECT `key`, namespace, provider,
        CAST(CONV(LEFT(SHA2(account, 256), 16), 16, 10) AS UNSIGNED) & ((1 << 62) - 1),
        due_at, position
    FROM fiscalhook_events IGNORE INDEX (queued) WHERE state = 0;
    REPLACE INTO fiscalhook_counts
    SELECT namespace, 1 << 53, state, 16, count(*)
    FROM fiscalhook_events WHERE state < 3 GROUP BY 1, 3;
"""


def execute(store, script):
    if store.startswith("postgres://"):
        script = script.replace("RANDOM_KEY", "sha256(gen_random_uuid()::text::bytea)")
        sql(store, script.replace("AS BYTES", "AS bytea"))
        sql(store, "VACUUM ANALYZE")
        sql(store, "CHECKPOINT")
    else:
        with contextlib.closing(sqlite3.connect(store)) as database:
            script = script.replace("RANDOM_KEY", "randomblob(32)").replace("AS BYTES", "AS BLOB")
            database.executescript(f"PRAGMA cache_size = -500000; BEGIN; {script} COMMIT;")


def copies(table, columns, count, **different):
    """A statement that takes a table of one row to `count` rows."""
    names, values = ", ".join([columns, *different]), ", ".join([columns, *different.values()])
    return f"""
        WITH RECURSIVE copies (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < {count})
        INSERT INTO {table} ({names}) SELECT {values} FROM {table}, copies;"""


def inbox_of_one(store, body):
    inbox = fiscalhook.Inbox(store)
    inbox.put(fiscalhook.Verifier("emissornfe", SECRET).verify(body, fiscalhook.sign(SECRET, body)))
    return inbox


def event_copies(count):
    """The copies share a body. A store knows an event and its note by their keys alone."""
    event = (
        "state, token, attempts, due_at, expires_at, received_at, namespace, provider, version,"
        " signed_at, account, id, type, kind, body, checksum"
    )
    keys = {"key": "RANDOM_KEY", "note": "RANDOM_KEY"}
    return copies("fiscalhook_events", event, count, **keys, ref="CAST('PED-' || (n / 3) AS BYTES)")


def with_waiting_events(store, body, count):
    inbox_of_one(store, body)
    execute(store, event_copies(count))
    return store


def with_done_events(store, body, count):
    inbox_of_one(store, body).next().complete()
    note = "mark, token, held_until, expires_at"
    execute(store, event_copies(count) + copies("fiscalhook_notes", note, count, key="RANDOM_KEY"))
    return store


def with_accounts(store, body, count, state, accounts):
    """Each event was due an hour ago. `state` is an expression of its number, `n`."""
    inbox_of_one(store, body).next().complete()
    same = (
        "token, attempts, expires_at, received_at, namespace, provider, version, signed_at, id,"
        " type, kind, body"
    )
    text = "CONCAT('{}', {})" if is_mysql(store) else "CAST('{}' || {} AS BYTES)"
    # Keys in order make the fill several times as fast. No page reads more than one by its key.
    different = {
        "`key`" if is_mysql(store) else "key": text.format("event-", "(n + 10000000)"),
        "account": text.format("shop-", f"(n % {accounts})"),
        "ref": text.format("PED-", "floor(n / 3)" if is_mysql(store) else "(n / 3)"),
        "state": state,
        "due_at": "due_at - 3600000",
    }
    script = copies("fiscalhook_events", same, count, **different)
    if is_mysql(store):
        numbers = f"(SELECT seq AS n FROM seq_2_to_{count}) AS copies;"
        insert = script[script.index("INSERT") :].replace("copies;", numbers)
        sql(store, insert + MARIADB_QUEUE_AND_COUNTS)
    else:
        execute(store, script)


def with_due_deliveries(store, count):
    """`store` holds one event, and its one pending delivery."""
    event = "provider, account, type, token, published_at, body"
    execute(
        store,
        copies("fiscalhook_outbox", event, count, id="'copy-' || n")
        + copies("fiscalhook_deliveries", "endpoint, due_at, created_at", count, event="n"),
    )

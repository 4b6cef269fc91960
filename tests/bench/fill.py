"""Fills stores by SQL, with copies of one row. Through the product it would take minutes."""

import contextlib
import sqlite3

from support.deliveries import SECRET
from support.servers import sql

import fiscalhook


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
    return copies("fiscalhook_events", event, count, **keys, ref="CAST('PED-' || n / 3 AS BYTES)")


def with_waiting_events(store, body, count):
    inbox_of_one(store, body)
    execute(store, event_copies(count))
    return store


def with_done_events(store, body, count):
    inbox_of_one(store, body).next().complete()
    note = "mark, token, held_until, expires_at"
    execute(store, event_copies(count) + copies("fiscalhook_notes", note, count, key="RANDOM_KEY"))
    return store


def with_due_deliveries(store, count):
    """`store` holds one event, and its one pending delivery."""
    event = "provider, account, type, token, published_at, body"
    execute(
        store,
        copies("fiscalhook_outbox", event, count, id="'copy-' || n")
        + copies("fiscalhook_deliveries", "endpoint, due_at, created_at", count, event="n"),
    )

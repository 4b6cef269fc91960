"""Reads and changes a SQLite, PostgreSQL or MySQL store behind fiscalhook's back."""

import contextlib
import sqlite3

from .servers import sql


def query(store, statement):
    """Returns the first value, as text."""
    if "://" in str(store):
        return sql(store, statement)
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        return str((database.execute(statement).fetchone() or [""])[0])


def set_body(store, id, body):
    form = "'\\x{}'" if str(store).startswith("postgres://") else "x'{}'"
    id, body = form.format(id.encode().hex()), form.format(body.hex())
    query(store, f"UPDATE fiscalhook_events SET body = {body} WHERE id = {id}")

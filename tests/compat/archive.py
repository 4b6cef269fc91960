"""Saves a store as a file in `stores/`, restores a copy, and reads what a user can see in it."""

import json
import os
import re
import shutil
from pathlib import Path

from support.command import Platform
from support.rows import query
from support.servers import is_mysql, mysql_login, new_database, program, run, sql

import fiscalhook

STORES = Path(__file__).parent / "stores"
MASTER_KEY = "0123456789abcdef" * 4
NAMESPACES = ACCOUNTS = ("default", "loja-2")
CENTURY = 100 * 365 * 86_400


def new_store(engine, directory):
    if engine == "sqlite":
        return str(directory / "store.db")
    return new_database(os.environ[f"FISCALHOOK_TEST_{engine.upper()}"])


def archive_of(store, part):
    """Where a store of this one's schema version is kept."""
    version = query(store, f"SELECT max(version) FROM fiscalhook_schema WHERE name LIKE '{part}%'")
    scheme, is_url, _ = store.partition("://")
    return STORES / f"{part}-{version}.{f'{scheme}.sql' if is_url else 'sqlite.bin'}"


def save(store, archive):
    if store.startswith("postgres://"):
        dump = run(program("pg_dump"), "--no-owner", store)
        archive.write_text(re.sub(r"^(--|\\(un)?restrict).*\n|^\n", "", dump, flags=re.M))
    elif is_mysql(store):
        dump = run(program("mariadb-dump"), *mysql_login(store), "--compact", "--hex-blob")
        archive.write_text(re.sub(r"^/\*.*\n", "", dump, flags=re.M))
    else:
        query(store, f"VACUUM INTO '{archive}'")


def restore(archive, directory):
    store = new_store(archive.suffixes[0][1:], directory)
    if store.startswith("postgres://"):
        run(program("psql"), store, "-Xq", "-v", "ON_ERROR_STOP=1", "-f", archive)
    elif is_mysql(store):
        # The dump has values for the generated columns, which only a lax mode ignores.
        sql(store, f"SET sql_mode = ''; {archive.read_text()}")
    else:
        shutil.copy(archive, store)
    return store


def contents_of(archive):
    return json.loads(archive.with_suffix(".json").read_text())


def read_inbox(store):
    return [
        {
            "namespace": namespace,
            "event": entry.event.to_dict(),
            **{name: str(getattr(entry, name)) for name in ENTRY_FIELDS},
        }
        for namespace in NAMESPACES
        for entry in fiscalhook.Inbox(store, namespace=namespace).list()
    ]


ENTRY_FIELDS = ("state", "attempts", "last_error", "received_at", "due_at", "position")


def platform_on(store, *options):
    return Platform(store, "--allow-loopback", *options, FISCALHOOK_MASTER_KEY=MASTER_KEY)


def read_outbox(platform):
    def listed(account, path):
        return platform.call("GET", path, X_Account=account)[1]["data"]

    return [
        {"account": account, **it, "entregas": listed(account, f"/webhooks/{it['id']}/entregas")}
        for account in ACCOUNTS
        for it in listed(account, "/webhooks")
    ]

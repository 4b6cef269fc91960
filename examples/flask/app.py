"""Keeps each order's invoice status right, from the webhooks of any of these providers."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from flask import Flask, abort

import fiscalhook

data = Path(os.environ["DATA_DIR"])
data.mkdir(parents=True, exist_ok=True)


def query(statement: str, *values: object) -> list[tuple[str | None, ...]]:
    with closing(sqlite3.connect(data / "orders.db")) as database, database:
        return database.execute(statement, values).fetchall()


def update_order(event: fiscalhook.Event) -> None:
    # Only an event that changes a note's state has a version.
    if event.ref is None or event.note is None or event.version is None:
        return
    # The guard makes a repeat harmless, and keeps a stalled handler from undoing a later state.
    query(
        "INSERT INTO orders VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET status = excluded.status,"
        " access_key = coalesce(excluded.access_key, access_key), version = excluded.version"
        " WHERE version < excluded.version",
        *(event.ref, event.kind, event.note.access_key, event.version),
    )


query("CREATE TABLE IF NOT EXISTS orders (ref TEXT PRIMARY KEY, status, access_key, version)")
app = Flask(__name__)

# They share a secret only to keep this short. Keep the provider that you use, or give each its own.
for provider in ("emissornfe", "emitza", "focusnfe", "nfeio"):
    hooks = fiscalhook.Receiver(
        provider,
        os.environ.get("WEBHOOK_SECRET"),
        store=data / "hooks.db",
        environment=os.environ.get("NFE_ENVIRONMENT"),
    )
    hooks.on("*")(update_order)
    app.register_blueprint(fiscalhook.flask.blueprint(hooks, f"/hooks/{provider}"))


@app.get("/orders/<path:ref>")
def show_order(ref: str) -> dict[str, str | None]:
    rows = query("SELECT status, access_key FROM orders WHERE ref = ?", ref)
    status, access_key = rows[0] if rows else abort(404)
    return {"ref": ref, "status": status, "accessKey": access_key}


if __name__ == "__main__":
    app.run(host="127.0.0.1", port=int(os.environ.get("PORT", "8000")))

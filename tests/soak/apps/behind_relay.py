import contextlib
import os
import sqlite3
import time
from pathlib import Path

import flask
from standardwebhooks import Webhook

app, relay = flask.Flask(__name__), Webhook(os.environ["FISCALHOOK_FORWARD_SECRET"])


def fail_once(event, moment):
    if event["data"].get("falha") == moment:
        with contextlib.suppress(FileExistsError):
            Path("failed", event["data"]["caso"]).mkdir()
            flask.abort(500)


@app.post("/")
def handle():
    started, headers = time.monotonic_ns(), flask.request.headers
    event = relay.verify(flask.request.get_data(), dict(headers))
    time.sleep(0.002)
    with contextlib.closing(sqlite3.connect("shop.db", isolation_level=None)) as shop, shop:
        shop.executescript("PRAGMA synchronous = OFF; BEGIN IMMEDIATE")
        name = event["data"]["caso"]
        run = name, event["stale"], event["ref"], started, time.monotonic_ns()
        shop.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", run)
        if not event["stale"]:
            state = f"{event['ref']} {event['kind']}"
            key = state if event["provider"] == "asaas" else headers["webhook-id"]
            if shop.execute("INSERT OR IGNORE INTO seen VALUES (?)", [key]).rowcount:
                shop.execute("INSERT INTO effects VALUES (?)", [name])
            shop.execute("REPLACE INTO notes VALUES (?, ?)", [event["ref"], event["kind"]])
        fail_once(event, "before")
    fail_once(event, "after")
    return "", 204

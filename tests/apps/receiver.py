import contextlib
import json
import logging
import os
import sqlite3
import time
from pathlib import Path

import flask

import fiscalhook
import fiscalhook.flask

logging.basicConfig()
control = Path(os.environ["CONTROL"])
hooks = fiscalhook.Receiver(
    "emissornfe",
    os.environ["WEBHOOK_SECRET"],
    store=os.environ["STORE"],
    environment="any",
    namespace=os.environ["NAMESPACE"],
    lease=float(os.environ["LEASE"]),
    deferred=os.environ["DEFERRED"] == "1",
)


def record(step, event):
    with open(control / "journal", "a") as journal:
        journal.write(json.dumps([step, event.id]) + "\n")


@hooks.on("authorized")
def handle(event):
    record("start", event)
    while (control / "hold").exists():
        time.sleep(0.01)
    if (control / "fail").exists():
        raise RuntimeError(f"failed on {event.ref}")
    if (control / "peek").exists():
        with contextlib.closing(sqlite3.connect(os.environ["STORE"])) as database:
            database.execute("SELECT count(*) FROM fiscalhook_events").fetchall()
    record("end", event)


if __name__ == "__main__":
    hooks.work()
else:
    app = flask.Flask(__name__)
    app.register_blueprint(fiscalhook.flask.blueprint(hooks, "/"))
    # Connects before gunicorn forks, so that the workers inherit a live connection.
    hooks.handle(
        *fiscalhook.testing.delivery("emissornfe", "nfe.pendente", os.environ["WEBHOOK_SECRET"])
    )

import contextlib
import os
import sqlite3
import time
import uuid
from pathlib import Path

import flask

import fiscalhook

BREAK = os.environ["BREAK"]


def fail_once(event, moment):
    if event.data.get("falha") == moment:
        with contextlib.suppress(FileExistsError):
            Path("failed", event.data["caso"]).mkdir()
            raise RuntimeError("an injected failure")


def fork_a_child(event):
    """The child uses the store. A worker's child then idles, and outlives a killed parent."""
    if os.fork() != 0:
        return
    try:
        name = f"{os.getpid()}-{uuid.uuid4().hex}"
        Path("forked", name).touch()
        while not Path("forked-and-done", name).exists():
            with contextlib.suppress(fiscalhook.StoreError):
                # A crash can leave a try's claim held, so each try has its own namespace.
                dedup = fiscalhook.Dedup(os.environ["STORE"], namespace=uuid.uuid4().hex)
                dedup.claim(event).complete()
                Path("forked-and-done", name).touch()
            time.sleep(0.1)
        time.sleep(3600 if __name__ == "__main__" else 0)
    finally:
        os._exit(0)


def handle(event):
    started = time.monotonic_ns()
    if event.data.get("bifurca"):
        fork_a_child(event)
    time.sleep(0.002)
    with contextlib.closing(sqlite3.connect("shop.db", isolation_level=None)) as shop, shop:
        shop.executescript("PRAGMA synchronous = OFF; BEGIN IMMEDIATE")
        name = event.data["caso"]
        run = name, event.stale, event.ref, started, time.monotonic_ns()
        shop.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", run)
        if not event.stale or BREAK == "order":
            per = "state" if event.provider == "asaas" else "event"
            if fiscalhook.first_time(shop, event, scope="soak", per=per) or BREAK == "first_time":
                shop.execute("INSERT INTO effects VALUES (?)", [name])
            shop.execute("REPLACE INTO notes VALUES (?, ?)", [event.ref, event.kind])
        fail_once(event, "before")
    fail_once(event, "after")


def receiver(provider, namespace="default"):
    hooks = fiscalhook.Receiver(
        provider,
        os.environ[f"SECRETS_{provider}"].split(),
        store=os.environ["STORE"],
        environment="homologation",
        namespace=namespace,
        lease=float(os.environ["LEASE"]),
        deferred=os.environ["DEFERRED"] == "1",
    )
    hooks.on("*", include_stale=True)(handle)
    return hooks


receivers = {provider: receiver(provider) for provider in ("emissornfe", "focusnfe", "asaas")}
app = flask.Flask(__name__)

if __name__ == "__main__":
    fiscalhook.work(list(receivers.values()), concurrency=4)
elif BREAK in ("dedup", "status"):

    @app.post("/<provider>")
    def broken(provider):
        chosen = receiver(provider, uuid.uuid4().hex) if BREAK == "dedup" else receivers[provider]
        reply = chosen.handle(flask.request.get_data(), flask.request.headers)
        return reply.body, 200 if BREAK == "status" else reply.status
else:
    for provider, hooks in receivers.items():
        app.register_blueprint(fiscalhook.flask.blueprint(hooks, f"/{provider}"))

"""Uses a store from the test's own process."""

import contextlib
import uuid

import psycopg

import fiscalhook

from .deliveries import SECRET, delivery
from .servers import sql


def event():
    sent = delivery()
    return fiscalhook.Verifier("emissornfe", SECRET).verify(sent.body, sent.headers)


def receiver(store):
    hooks = fiscalhook.Receiver(
        "emissornfe", SECRET, store=store, environment="any", namespace=uuid.uuid4().hex
    )
    hooks.on("authorized")(lambda event: None)
    return hooks


def status(hooks):
    """The status of the reply to a new delivery."""
    sent = delivery()
    return hooks.handle(sent.body, sent.headers).status


def attempt(store):
    """Writes to the store on a new connection. Gives "ok", or the error's code and message."""
    try:
        with fiscalhook.Dedup(store).claim(event()):
            return "ok"
    except fiscalhook.FiscalhookError as error:
        return f"{error.code}: {error}"


@contextlib.contextmanager
def table_locked(url):
    with psycopg.connect(url) as other:
        other.execute("LOCK fiscalhook_events")
        yield


def sessions(url, condition="true"):
    """How many other sessions in a PostgreSQL database meet the condition."""
    others = "datname = current_database() AND usename IS NOT NULL AND pid <> pg_backend_pid()"
    return int(sql(url, f"SELECT count(*) FROM pg_stat_activity WHERE {others} AND {condition}"))

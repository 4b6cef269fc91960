"""Uses a store from the test's own process."""

import contextlib
import uuid
from urllib.parse import urlsplit

import psycopg
import pymysql

import fiscalhook

from .deliveries import SECRET, delivery
from .servers import is_mysql, sql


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


def mysql_session(url):
    at = urlsplit(url)
    login = {"user": at.username, "password": at.password, "database": at.path[1:]}
    return pymysql.connect(host=at.hostname, port=at.port, **login)


@contextlib.contextmanager
def table_locked(url):
    if is_mysql(url):
        with mysql_session(url) as other:
            other.query("LOCK TABLES fiscalhook_events WRITE")
            yield
    else:
        with psycopg.connect(url) as other:
            other.execute("LOCK fiscalhook_events")
            yield


def sessions(url, condition="true"):
    """How many other sessions in the database meet the condition."""
    if is_mysql(url):
        others = "information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"
    else:
        others = """pg_stat_activity WHERE datname = current_database() AND usename IS NOT NULL
            AND pid <> pg_backend_pid()"""
    return int(sql(url, f"SELECT count(*) FROM {others} AND {condition}"))


def waiting(url):
    """How many sessions in the database wait for a table's lock."""
    return sessions(url, "state LIKE 'Waiting%'" if is_mysql(url) else "wait_event_type = 'Lock'")

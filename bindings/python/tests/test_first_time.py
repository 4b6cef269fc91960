"""`first_time` on each real driver."""

import asyncio
import os
import re
import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import django.db
import mysql.connector
import psycopg
import psycopg2
import pymysql
import pytest
from samples import event

import fiscalhook
from fiscalhook import ConfigError, first_time, first_time_schema

DIALECTS = {
    "sqlite3": "sqlite",
    "psycopg": "postgres",
    "psycopg2": "postgres",
    "pymysql": "mysql",
    "mysql-connector": "mysql",
}


def execute(connection, statement):
    with closing(connection.cursor()) as cursor:
        cursor.execute(statement)


def open_connection(driver, autocommit, path, postgres_url):
    if driver == "sqlite3":
        level = None if autocommit else "DEFERRED"
        return sqlite3.connect(path, isolation_level=level, check_same_thread=False)
    if DIALECTS[driver] == "postgres":
        connection = {"psycopg": psycopg, "psycopg2": psycopg2}[driver].connect(postgres_url)
        connection.autocommit = autocommit
        return connection
    url = urlsplit(os.environ["FISCALHOOK_TEST_MYSQL"])
    login = {"user": url.username, "password": url.password, "database": url.path[1:]}
    module = pymysql if driver == "pymysql" else mysql.connector
    return module.connect(host=url.hostname, port=url.port, autocommit=autocommit, **login)


@pytest.fixture(params=DIALECTS)
def connect(request, tmp_path, postgres_url):
    def connect(autocommit=False):
        connection = open_connection(request.param, autocommit, tmp_path / "shop.db", postgres_url)
        return opened.enter_context(closing(connection))

    with ExitStack() as opened:
        execute(connect(autocommit=True), first_time_schema(DIALECTS[request.param]))
        yield connect


def test_only_a_committed_first_time_counts(connect):
    connection, sample = connect(), event()
    assert first_time(connection, sample, scope="invoice") is True
    connection.rollback()
    assert first_time(connection, sample, scope="invoice") is True
    connection.commit()
    assert first_time(connection, sample, scope="invoice") is False
    assert first_time(connection, sample, scope="Invoice") is True


def test_the_manuals_snippet_does_the_work_once_though_it_fails_first(connect, request):
    driver = request.node.callspec.params["connect"]
    manual = (Path(__file__).parents[3] / "docs/python.md").read_text()
    snippet = re.search(r"## Exactly-once effects.*?^(try:.*?)```", manual, re.S | re.M)[1]
    table = f"invoices_{uuid.uuid4().hex}"
    snippet = snippet.replace("invoices", table).replace("?", "?" if driver == "sqlite3" else "%s")
    names = {"fiscalhook": fiscalhook, "connection": connect(), "event": event()}
    observer = connect(autocommit=True)

    with pytest.raises(Exception, match=table):
        exec(snippet, names)
    execute(observer, f"CREATE TABLE {table} (ref TEXT)")
    exec(snippet, names)
    exec(snippet, names)

    with closing(observer.cursor()) as cursor:
        cursor.execute(f"SELECT count(*) FROM {table}")
        assert cursor.fetchall()[0][0] == 1


def test_odd_ids_and_scopes_are_data(connect):
    connection = connect()
    samples = [event(id=text) for text in ("a", "A", "a ", "'; --", "a\0\n", "%s?", "é" * 10_000)]
    for expected in (True, False):
        assert {first_time(connection, each, scope="'%s ação") for each in samples} == {expected}


@pytest.mark.parametrize(("ending", "expected"), [("commit", False), ("rollback", True)])
def test_a_concurrent_transaction_waits_for_the_first(connect, ending, expected):
    first, second, sample = connect(), connect(), event()
    assert first_time(first, sample, scope="invoice")
    with ThreadPoolExecutor() as pool:
        rival = pool.submit(first_time, second, sample, scope="invoice")
        assert not wait([rival], timeout=0.1).done
        getattr(first, ending)()
        assert rival.result() is expected


def test_autocommit_needs_an_open_transaction(connect):
    connection, sample = connect(autocommit=True), event()
    with pytest.raises(ConfigError, match="inside the transaction"):
        first_time(connection, sample, scope="invoice")
    execute(connection, "BEGIN")
    assert first_time(connection, sample, scope="invoice")


@pytest.mark.parametrize("connect", ["psycopg2"], indirect=True)
def test_a_psycopg2_with_block_is_a_transaction_under_autocommit(connect):
    with connect(autocommit=True) as connection:
        assert first_time(connection, event(), scope="invoice")


@pytest.mark.parametrize("connect", ["psycopg"], indirect=True)
def test_a_pipeline_is_refused(connect):
    connection = connect()
    with connection.pipeline(), pytest.raises(ConfigError, match="pipeline"):
        first_time(connection, event(), scope="invoice")


@pytest.mark.usefixtures("django_site")
@pytest.mark.parametrize("wrapper", ["connection", "connections"])
def test_django_needs_atomic(wrapper):
    connection = (
        django.db.connection if wrapper == "connection" else django.db.connections["default"]
    )
    execute(connection, first_time_schema(connection.vendor))
    sample = event()
    with pytest.raises(ConfigError, match="inside the transaction"):
        first_time(connection, sample, scope="invoice")
    with django.db.transaction.atomic():
        assert [first_time(connection, sample, scope="invoice") for _ in range(2)] == [True, False]


def test_an_async_connection_is_refused(postgres_url):
    async def scenario():
        async with await psycopg.AsyncConnection.connect(postgres_url) as connection:
            first_time(connection, event(), scope="invoice")

    with pytest.raises(ConfigError, match="async"):
        asyncio.run(scenario())


def test_what_is_no_known_connection_is_refused():
    with closing(sqlite3.connect(":memory:")) as connection:
        for other in (None, object(), connection.cursor()):
            with pytest.raises(ConfigError, match="needs a connection of"):
                first_time(other, event(), scope="invoice")


def test_a_missing_table_is_the_drivers_own_error():
    with closing(sqlite3.connect(":memory:")) as connection:
        with pytest.raises(sqlite3.OperationalError, match="fiscalhook_seen"):
            first_time(connection, event(), scope="invoice")
        assert connection.total_changes == 0

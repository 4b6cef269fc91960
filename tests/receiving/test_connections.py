"""How many connections a process keeps, and what it does when one is slow, lost or blocked."""

import contextlib
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.deliveries import SECRET, delivery
from support.examples import PHP
from support.probes import APPS, Site, send_at_once
from support.processes import wait_until
from support.proxy import Proxy
from support.servers import MariaDb, PgBouncer, Postgres, Redis, new_database, run, sql
from support.stores import receiver, sessions, status, table_locked, waiting

import fiscalhook

TENANTS = {
    "python": [sys.executable, APPS / "tenants.py"],
    "node": ["node", APPS / "tenants.js"],
    "php": [*PHP, APPS / "tenants.php"],
}


@pytest.fixture(params=["POSTGRES", "MYSQL"])
def database(request):
    return new_database(os.environ[f"FISCALHOOK_TEST_{request.param}"])


@pytest.fixture(params=["POSTGRES", "MYSQL", "REDIS"])
def proxy(request):
    with Proxy(os.environ[f"FISCALHOOK_TEST_{request.param}"]) as proxy:
        yield proxy


def assert_one_connection(proxy):
    # The MySQL driver first connects to ask for TLS, which this server does not offer.
    assert proxy.accepted == (2 if proxy.url.startswith("mysql") else 1)


def test_150_tenants_share_one_connection_however_they_spell_it(proxy, language):
    other = proxy.url.replace("postgres:/", "postgresql+psycopg:/").replace("redis:/", "valkey:/")
    other = other.replace("mysql:/", "mariadb+pymysql:/")
    spellings = [proxy.url, other, f"{proxy.url}?socket_timeout=5"]
    lines = [
        json.dumps([store, sent.body.decode(), sent.headers])
        for store in spellings * 50
        for sent in [delivery()]
    ]
    env = {**os.environ, "WEBHOOK_SECRET": SECRET}
    output = run(*TENANTS[language], input="\n".join(lines), env=env).splitlines()
    assert output == [f"200 {output[0].split()[1]}"] * 150
    assert_one_connection(proxy)


def test_php_requests_share_their_processs_connection(proxy, tmp_path):
    with Site(tmp_path, proxy.url) as site:
        endpoint = site.serve("php")
        assert [endpoint.send(delivery()) for _ in range(10)] == [(200, "handled")] * 10
    assert_one_connection(proxy)


@pytest.mark.parametrize("language", ["python", "php"])
def test_a_table_lock_piles_up_no_connections(database, tmp_path, language):
    with Site(tmp_path, database) as site:
        endpoint = site.serve(language, workers=12)
        assert endpoint.send(delivery()) == (200, "handled")
        with table_locked(database):
            for _ in range(2):
                crowd = [delivery() for _ in range(60 if language == "python" else 12)]
                assert set(send_at_once([endpoint], crowd)) == {(503, "store_unavailable")}
                wait_until(lambda: not waiting(database), "the queries to end", 2)
                assert sessions(database) <= 1 + 48  # The lock's holder, and four a process.
        assert endpoint.send(delivery()) == (200, "handled")


@pytest.mark.parametrize("route", ["tls", "pgbouncer"])
def test_an_abandoned_query_is_cancelled(route):
    with contextlib.ExitStack() as stack:
        if route == "tls":
            store = direct = stack.enter_context(Postgres("--ssl=on")).url + "?sslmode=require"
        else:
            pooler = stack.enter_context(PgBouncer(os.environ["FISCALHOOK_TEST_POSTGRES"]))
            store, direct = pooler.url, pooler.database.geturl()
        hooks = receiver(store)
        assert status(hooks) == 200
        with table_locked(direct), ThreadPoolExecutor() as threads:
            blocked = threads.submit(status, hooks)
            wait_until(lambda: waiting(direct), "the query to wait")
            assert blocked.result() == 503
            wait_until(lambda: not waiting(direct), "the query to end", 2)
        assert status(hooks) == 200


@pytest.mark.parametrize("kind", [Postgres, MariaDb])
def test_a_server_that_freezes_in_a_query_still_gives_503_in_time(kind):
    with kind() as server, ThreadPoolExecutor() as threads:
        hooks = receiver(server.url)
        assert status(hooks) == 200
        with table_locked(server.url):
            started, blocked = time.monotonic(), threads.submit(status, hooks)
            wait_until(lambda: waiting(server.url), "the query to wait")
            server.freeze()
            reply, seconds = blocked.result(), time.monotonic() - started
            server.thaw()
        assert reply == 503
        assert seconds < 5


def test_slow_reports_leave_connections_for_deliveries(database):
    with Proxy(database) as proxy, ThreadPoolExecutor(9) as threads:
        hooks, inbox = receiver(proxy.url), fiscalhook.Inbox(proxy.url)
        assert status(hooks) == 200
        with table_locked(database):
            reports = [threads.submit(inbox.list) for _ in range(8)]
            wait_until(lambda: waiting(database) >= 2, "the reports to wait")
            sent = threads.submit(status, hooks)
            wait_until(lambda: waiting(database) == 3, "the delivery to connect")
            # The delivery fails on the lock too. The reports keep their connections.
            assert sent.result() == 503
            accepted = proxy.accepted
            # MySQL counts its limit in whole seconds, so its query may wait a little longer.
            wait_until(lambda: waiting(database) == 2, "the delivery's query to end", seconds=5)
        assert [report.result() for report in reports] == [[]] * 8
        assert status(hooks) == 200
        assert proxy.accepted == accepted


def test_a_distant_redis_keeps_up_on_one_connection():
    with Proxy(os.environ["FISCALHOOK_TEST_REDIS"], 0.12) as proxy:
        hooks, replies = receiver(proxy.url), []
        with ThreadPoolExecutor(200) as threads:
            for _ in range(200):
                replies.append(threads.submit(status, hooks))
                time.sleep(1 / 50)
        assert [reply.result() for reply in replies] == [200] * 200
        assert proxy.accepted == 1


def test_a_connection_that_a_nat_forgot_is_replaced_unnoticed(proxy):
    hooks = receiver(proxy.url)
    with ThreadPoolExecutor(8) as threads:
        for _ in range(2):
            assert list(threads.map(status, [hooks] * 8)) == [200] * 8
            proxy.forget()
    assert status(hooks) == 200


def test_a_forgotten_connection_to_a_pooler_is_replaced_too():
    with PgBouncer(os.environ["FISCALHOOK_TEST_POSTGRES"]) as pooler, Proxy(pooler.url) as proxy:
        hooks = receiver(proxy.url)
        assert status(hooks) == 200
        proxy.forget()
        assert status(hooks) == 200


@pytest.mark.parametrize("database", ["POSTGRES"], indirect=True)
def test_a_slow_query_is_not_repeated(database):
    hooks = receiver(database)
    assert status(hooks) == 200
    sql(
        database,
        """CREATE SEQUENCE runs;
        CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM nextval(''runs''), pg_sleep(1.5); RETURN NEW; END';
        CREATE TRIGGER slow BEFORE INSERT ON fiscalhook_events
            FOR EACH ROW EXECUTE FUNCTION slow()""",
    )
    assert status(hooks) == 200
    assert sql(database, "SELECT last_value FROM runs") == "1"


def test_a_call_to_a_busy_redis_is_not_repeated():
    with Redis() as server:
        hooks = receiver(server.url)
        assert status(hooks) == 200
        server.call("CONFIG", "RESETSTAT")
        server.call("CLIENT", "PAUSE", "1500")
        assert status(hooks) == 200
        # One to claim the event, and one to finish it.
        assert "cmdstat_evalsha:calls=2," in server.call("INFO", "commandstats")

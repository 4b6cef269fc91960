"""A store that is stopped, frozen, read-only or full gives 503, then service returns by itself."""

import contextlib
import os
import sqlite3
import subprocess
import time

import pytest
from support.deliveries import delivery
from support.probes import Site, send_at_once
from support.processes import free_port, wait_until
from support.servers import AS_USER, PASSWORD, MariaDb, Postgres, Redis, sql

UNAVAILABLE = (503, "store_unavailable")


@contextlib.contextmanager
def stopped(server):
    server.stop()
    yield
    server.start()


@contextlib.contextmanager
def frozen(server):
    server.freeze()
    yield
    server.thaw()


@contextlib.contextmanager
def files_cannot_grow(process, **owner):
    def limit(size):
        # A short-lived child may have gone by now.
        for pid in process.family():
            subprocess.run(["prlimit", f"--pid={pid}", f"--fsize={size}:"], check=False, **owner)

    limit(0)
    yield
    limit("unlimited")


@contextlib.contextmanager
def postgres_read_only(server):
    def switch(value):
        writable = f"{server.url}?options=-cdefault_transaction_read_only%3Doff"
        sql(writable, f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        sql(writable, "SELECT pg_reload_conf()")
        wait_until(lambda: sql(server.url, "SHOW transaction_read_only") == value, "the reload")

    switch("on")
    yield
    switch("off")


@contextlib.contextmanager
def postgres_full(server):
    with files_cannot_grow(server.process, **AS_USER):
        yield
    # PostgreSQL aborts when it cannot write its log, and may then never finish an orderly stop.
    server.crash()


@contextlib.contextmanager
def mysql_read_only(server):
    sql(server.url, "SET GLOBAL read_only = 1")
    yield
    sql(server.url, "SET GLOBAL read_only = 0")


@contextlib.contextmanager
def mysql_full(server):
    with files_cannot_grow(server.process, **AS_USER):
        yield
    # InnoDB aborts when it cannot write its log.
    server.crash()


@contextlib.contextmanager
def redis_read_only(server):
    server.call("REPLICAOF", "127.0.0.1", free_port())
    yield
    server.call("REPLICAOF", "NO", "ONE")


@contextlib.contextmanager
def redis_full(server):
    server.call("CONFIG", "SET", "maxmemory", "1")
    yield
    server.call("CONFIG", "SET", "maxmemory", "0")


@contextlib.contextmanager
def sqlite_locked(path):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextlib.contextmanager
def sqlite_gone(path):
    away = path.parent.rename(path.parent.with_name("away"))
    yield
    away.rename(path.parent)


def assert_survives(endpoint, outage, *, deferred=False, crowd=1):
    taken = (200, "queued" if deferred else "handled")
    before, during = delivery(), [delivery() for _ in range(crowd)]
    assert endpoint.send(before) == taken
    with outage:
        started = time.monotonic()
        assert send_at_once([endpoint], during) == [UNAVAILABLE] * crowd
        # This is the promised deadline, not a measure of speed.
        assert time.monotonic() - started < 5
    # A thawed server must not have granted a claim to the caller who gave up.
    assert [endpoint.send(sent) for sent in during] == [taken] * crowd
    assert endpoint.send(before) == (200, "duplicate")
    assert PASSWORD not in endpoint.log


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def mysql():
    with MariaDb() as server:
        # A user with every right may write to a read-only server.
        sql(server.url, f"GRANT ALL ON test.* TO app@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'")
        yield server


@pytest.fixture(params=["postgres", "mysql"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture
def sqlite(tmp_path):
    (tmp_path / "store").mkdir()
    with Site(tmp_path, tmp_path / "store/hooks.db") as site:
        yield site


@pytest.mark.parametrize("deferred", [False, True], ids=["inline", "deferred"])
@pytest.mark.parametrize("outage", [stopped, frozen, postgres_read_only, postgres_full])
def test_postgres(postgres, tmp_path, outage, deferred):
    with Site(tmp_path, postgres.url) as site:
        endpoint = site.serve("python", deferred=deferred)
        assert_survives(endpoint, outage(postgres), deferred=deferred)


@pytest.mark.parametrize("deferred", [False, True], ids=["inline", "deferred"])
@pytest.mark.parametrize("outage", [stopped, frozen, mysql_read_only, mysql_full])
def test_mysql(mysql, tmp_path, outage, deferred):
    with Site(tmp_path, mysql.url.replace("//test:", "//app:")) as site:
        endpoint = site.serve("php", deferred=deferred)
        assert_survives(endpoint, outage(mysql), deferred=deferred)


@pytest.mark.parametrize("outage", [stopped, frozen, redis_read_only, redis_full])
def test_redis(redis, tmp_path, outage):
    with Site(tmp_path, redis.url) as site:
        assert_survives(site.serve("php"), outage(redis))


@pytest.mark.parametrize("outage", [sqlite_locked, sqlite_gone])
def test_sqlite(sqlite, outage):
    assert_survives(sqlite.serve("node", deferred=True), outage(sqlite.store), deferred=True)


def test_sqlite_full(sqlite):
    endpoint = sqlite.serve("python", deferred=True)
    assert_survives(endpoint, files_cannot_grow(endpoint.process), deferred=True)


def test_sqlite_read_only(sqlite):
    first, second, writer = delivery(), delivery(), sqlite.serve("node")
    assert writer.send(first) == (200, "handled")
    writer.process.kill()
    sqlite.store.chmod(0o444)
    # Root ignores a file's mode unless it gives up that right.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    endpoint = sqlite.serve("node", prefix=unprivileged)
    assert endpoint.send(second) == UNAVAILABLE
    sqlite.store.chmod(0o644)
    assert [endpoint.send(first), endpoint.send(second)] == [(200, "duplicate"), (200, "handled")]


def test_a_crowd_of_requests_does_not_queue_behind_a_frozen_store(server, tmp_path, language):
    with Site(tmp_path, server.url) as site:
        endpoint = site.serve(language, workers=20 if language == "php" else 1)
        assert_survives(endpoint, frozen(server), crowd=20)


def test_a_worker_waits_out_an_outage(server, tmp_path, language):
    with Site(tmp_path, server.url) as site:
        endpoint, sent = site.serve(language, deferred=True), delivery()
        with stopped(server):
            worker = site.work(language)
            worker.wait_for(lambda: "unavailable" in worker.output, "the worker to report it")
        assert endpoint.send(sent) == (200, "queued")
        site.wait_for("end", [sent.id])

"""On PostgreSQL, sending reads only what it sends, whatever the planner's statistics say."""

import os
import signal

import pytest
from support.command import Platform
from support.processes import wait_until
from support.servers import new_database, sql
from support.sinks import sink

ROWS, EVENTS = 10_000, 20
DAY = 86_400_000

# What an outbox fills with, as the endpoint's `active`, a status and a time from now.
BULK = {"paused": (0, 0, 0), "delivered": (1, 1, 0), "retries": (1, 0, DAY)}

TABLES = ("fiscalhook_deliveries", "fiscalhook_outbox")
ROWS_READ = f"""SELECT
    (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname IN {TABLES}) +
    (SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE relname IN {TABLES})"""
EXPIRED = "SELECT count(*) FROM fiscalhook_deliveries WHERE id = 2"
OTHER_SESSIONS = """SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()"""


def fill(database, name, rows=ROWS):
    active, status, delay = BULK[name]
    sql(
        database,
        f"""WITH events AS (
            INSERT INTO fiscalhook_outbox (token, published_at, provider, account, id, type, body)
            SELECT n, published_at, provider, account, '{name}' || n, type, body
            FROM fiscalhook_outbox, generate_series(1, {rows}) AS n WHERE position = 1
            RETURNING position, published_at)
        INSERT INTO fiscalhook_deliveries (event, endpoint, status, due_at, created_at)
        SELECT events.position, e.id, {status}, published_at + {delay}, published_at
        FROM events, fiscalhook_endpoints AS e WHERE active = {active} AND e.events IS NULL""",
    )


def rows_read(database):
    # A session reports its counts as it ends.
    wait_until(lambda: sql(database, OTHER_SESSIONS) == "0", "the sessions to end")
    return int(sql(database, ROWS_READ))


@pytest.mark.parametrize("analysed", ["never", "new", *BULK, "full"])
def test_a_large_outbox_is_not_read_through(analysed):
    """The statistics date from the stage named, and the outbox goes on filling after it."""
    database = new_database(os.environ["FISCALHOOK_TEST_POSTGRES"])
    with sink() as server:
        with Platform(database, "--allow-loopback") as platform:
            quiet = platform.register(server.url, ativo=False, eventos=["nfe.cancelada"])
            platform.publish(evento="nfe.cancelada")
            for active in (True, False):
                platform.register(server.url, ativo=active)
        for table in TABLES:
            sql(database, f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
        for stage in ["new", *sorted(BULK, key=lambda name: name != analysed), "full"]:
            if stage in BULK:
                fill(database, stage)
            if stage == analysed:
                sql(database, "ANALYZE")

        before = rows_read(database)
        with Platform(database, "--allow-loopback") as platform:
            for _ in range(EVENTS):
                platform.publish()
            wait_until(lambda: len(server.requests) == EVENTS, "the new events")
            assert len(platform.history(quiet)["data"]) == 1
    assert EVENTS <= rows_read(database) - before < ROWS / 2


@pytest.mark.parametrize("analysed", [False, True])
def test_a_sweep_reads_no_more_of_a_large_paused_backlog_than_of_a_small_one(analysed):
    def read_by_a_sweep(rows):
        database = new_database(os.environ["FISCALHOOK_TEST_POSTGRES"])
        with Platform(database, "--allow-loopback") as platform:
            platform.register("http://127.0.0.1:9/", ativo=False)
            platform.publish()
        for table in TABLES:
            sql(database, f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
        sql(
            database, f"UPDATE fiscalhook_outbox SET published_at = published_at - {31 * DAY}::int8"
        )
        fill(database, "paused", rows)
        # A hundred of them have expired, which gives the sweep something to delete.
        sql(database, "UPDATE fiscalhook_deliveries SET status = 1 WHERE id BETWEEN 2 AND 101")
        if analysed:
            sql(database, "ANALYZE")

        before = rows_read(database)
        with Platform(database) as platform:
            # It sweeps as it starts, and ends that sweep before it stops.
            wait_until(lambda: sql(database, EXPIRED) == "0", "the sweep")
            platform.signal(signal.SIGTERM)
            assert platform.popen.wait(30) == 0
        return rows_read(database) - before

    assert 100 < read_by_a_sweep(30_000) < 1.2 * read_by_a_sweep(2_000)

"""A PostgreSQL migration that is slow, or blocked, and roles that may not run one."""

import os
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support.processes import wait_until
from support.servers import PASSWORD, new_database, sql
from support.stores import attempt, sessions

WAITING = "wait_event_type = 'Lock'"


@pytest.fixture
def database():
    return new_database(os.environ["FISCALHOOK_TEST_POSTGRES"])


def before_the_first_table(database, statement):
    """Makes each try at a migration count itself in `tries`, and run the statement."""
    sql(
        database,
        f"""CREATE SEQUENCE tries;
        CREATE FUNCTION delay() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
            IF to_regclass('fiscalhook_schema') IS NULL THEN
                PERFORM nextval('tries');
                {statement};
            END IF;
        END $$;
        CREATE EVENT TRIGGER delay ON ddl_command_start EXECUTE FUNCTION delay()""",
    )


def test_a_slow_migration_completes_while_other_callers_are_told_to_wait(database):
    before_the_first_table(database, "PERFORM pg_sleep(5)")
    store = f"{database}?options=-cstatement_timeout%3D1000"
    with ThreadPoolExecutor(8) as threads:
        migrating = threads.submit(attempt, store)
        wait_until(lambda: sessions(database, "wait_event = 'PgSleep'"), "the migration")
        # Some share the migrating call's pool, and one has its own, as another process would.
        started = time.monotonic()
        for refusal in threads.map(attempt, [store] * 6 + [database]):
            assert refusal.startswith("store_unavailable")
            assert "being upgraded" in refusal
        assert time.monotonic() - started < 5
        assert sessions(database, WAITING) == 0
        assert migrating.result() == "ok"
    assert sql(database, "SELECT last_value FROM tries") == "1"


def test_a_migration_does_not_make_others_queue_behind_its_wait_for_a_lock(database):
    sql(database, "CREATE TABLE busy ()")
    before_the_first_table(database, "LOCK busy")
    with psycopg.connect(database) as holder, ThreadPoolExecutor() as threads:
        holder.execute("SELECT FROM busy")
        migrating = threads.submit(attempt, database)
        wait_until(lambda: sessions(database, WAITING), "the migration to wait")
        sql(database, "SET lock_timeout = 2500; SELECT FROM busy")
        assert "another session's lock" in migrating.result()
        assert sessions(database, WAITING) == 0
    assert attempt(database) == "ok"


def test_a_role_that_may_not_create_is_told_so_and_can_use_a_ready_store(database):
    role = f"role_{uuid.uuid4().hex}"
    sql(database, f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    store = database.replace("//postgres:", f"//{role}:")
    lacks = "invalid_config: the PostgreSQL role lacks a right: permission denied for"
    assert attempt(store).startswith(f"{lacks} schema public")

    assert attempt(database) == "ok"
    assert attempt(store).startswith(f"{lacks} table fiscalhook_schema")
    sql(database, f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}")
    assert attempt(store) == "ok"

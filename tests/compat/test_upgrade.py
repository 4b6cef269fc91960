"""Upgrading a store of schema version 1: a large one, and one that other roles use."""

import json
import uuid

import pytest
from support.command import fiscalhook as command
from support.rows import query
from support.servers import PASSWORD, Postgres, sql
from support.stores import event

import fiscalhook
from compat import archive

MILLION = 1_000_000


def version_1(engine, directory):
    name = {"sqlite": "dedup-1.sqlite.bin", "postgres": "dedup-1.postgres.sql"}[engine]
    return archive.restore(archive.STORES / name, directory)


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_a_store_with_a_million_events_is_upgraded_by_its_first_call(engine, tmp_path):
    store = version_1(engine, tmp_path)
    # Keys in order and short bodies keep the fill quick. A tenth of the copies are dead.
    key = "int4send(n)" if engine == "postgres" else "CAST(printf('%07d', n) AS BLOB)"
    same = "token, attempts, due_at, expires_at, received_at, provider, signed_at, id, type"
    query(
        store,
        f"""WITH RECURSIVE copies (n) AS (
                SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {MILLION})
            INSERT INTO fiscalhook_events (key, state, namespace, account, body, {same})
            SELECT {key}, CASE n % 10 WHEN 0 THEN 2 ELSE 3 END, 'big', id, id, {same}
            FROM copies, (SELECT * FROM fiscalhook_events WHERE state = 4) AS original""",
    )
    inbox = fiscalhook.Inbox(store, namespace="big")
    assert inbox.put(event()) == "queued"
    counts = inbox.counts()
    assert [counts[state] for state in ("waiting", "dead", "done")] == [1, 100_000, 900_000]
    entries = archive.contents_of(archive.STORES / f"dedup-1.{engine}.json")["entries"]
    assert [it["position"] for it in archive.read_inbox(store)] == [
        it["position"] for it in entries
    ]


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_the_migrate_command_upgrades_a_store_and_can_be_repeated(engine, tmp_path):
    store = version_1(engine, tmp_path)
    assert command("migrate", "--store", store).stdout == "the store is up to date\n"
    assert json.loads(command("migrate", "--store", store, "--json").stdout) == {"up_to_date": True}
    assert archive.archive_of(store, "dedup").name.startswith("dedup-3.")
    query(store, "UPDATE fiscalhook_schema SET version = 99")
    refused = command("migrate", "--store", store)
    assert (refused.returncode > 0, "version 99" in refused.stderr) == (True, True)


def test_a_role_that_cannot_create_tables_keeps_working_after_another_migrates(tmp_path):
    store, role = version_1("postgres", tmp_path), f"app_{uuid.uuid4().hex}"
    sql(store, f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    sql(store, f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}")
    assert command("migrate", "--store", store).returncode == 0
    inbox = fiscalhook.Inbox(store.replace("//postgres:", f"//{role}:"))
    assert (inbox.put(event()), inbox.counts()["waiting"]) == ("queued", 1)


def test_supabases_http_roles_get_nothing_from_our_tables():
    with Postgres() as server:
        sql(
            server.url,
            "CREATE ROLE anon; CREATE ROLE authenticated; CREATE ROLE app;"
            "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon, authenticated, app",
        )
        fiscalhook.Inbox(server.url).put(event())
        with archive.platform_on(server.url):
            pass
        open_tables = """SELECT relname FROM pg_class
            WHERE relname LIKE 'fiscalhook%' AND relkind = 'r'
                AND (NOT relrowsecurity OR has_table_privilege('anon', oid, 'SELECT, DELETE'))"""
        assert sql(server.url, open_tables) == ""
        sql(server.url, "GRANT ALL ON fiscalhook_events TO authenticated")
        count = "SET ROLE {}; SELECT count(*) FROM fiscalhook_events"
        assert [sql(server.url, count.format(it)) for it in ("authenticated", "app")] == ["0", "1"]


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_the_events_of_version_1_have_a_history_and_can_be_erased(engine, tmp_path):
    inbox = fiscalhook.Inbox(version_1(engine, tmp_path))
    told = {ref: inbox.history(ref) for ref in ("P-1", "P-2", "P-3", "P-4", "P-6")}
    assert {ref: [(it.kind, it.outcome) for it in told[ref]] for ref in told} == {
        "P-1": [("cancelled", "done")],
        "P-2": [("authorized", "in_progress")],
        "P-3": [("rejected", "done")],
        "P-4": [("authorized", "dead")],
        "P-6": [("pending", "ignored")],
    }
    assert (told["P-3"][0].account, told["P-4"][0].error) == ("ação", "o ERP não respondeu")
    assert (inbox.erase("P-4"), inbox.erase_account("ação")) == (1, 1)
    assert inbox.history("P-4") == inbox.history("P-3") == []


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_a_query_is_news_only_if_version_1_did_not_handle_its_state(engine, tmp_path):
    store = version_1(engine, tmp_path)
    kept = archive.contents_of(archive.STORES / f"dedup-1.{engine}.json")

    def reconcile(event, kind):
        hooks = fiscalhook.Receiver(event["provider"], "secret", store=store, environment="any")
        hooks.on("*")(lambda event: None)
        return hooks.reconcile(json.dumps({**event["data"], "status": None}), kind).outcome

    cancellation = kept["claims"]["done"]
    (dead,) = (it["event"] for it in kept["entries"] if it["state"] == "dead")
    assert reconcile(cancellation, "cancelled") == "duplicate"
    assert reconcile(cancellation, "authorized") == "stale"
    assert [reconcile(dead, "authorized") for _ in range(2)] == ["handled", "duplicate"]

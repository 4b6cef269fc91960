import json
import os
import uuid

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support import command
from support.deliveries import SECRET, delivery
from support.processes import wait_until
from support.servers import new_database, sql

import fiscalhook


class Box:
    def __init__(self, store, namespace=None):
        self.store, self.namespace = store, namespace or uuid.uuid4().hex
        self.inbox = fiscalhook.Inbox(store, namespace=self.namespace, max_attempts=1)

    def put(self, *arguments, account=None, fail=None, **options):
        sent = delivery(*arguments, **options)
        event = fiscalhook.Verifier("emissornfe", SECRET).verify(sent.body, sent.headers)
        self.inbox.put(event, account=account)
        if fail:
            self.inbox.next().fail(fail)

    def run(self, *arguments):
        place = ["--store", self.store, "--namespace", self.namespace]
        return command.fiscalhook("inbox", *arguments, *place)

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def ids(self, *filters):
        return [entry["id"] for entry in self.json("list", *filters)]


@pytest.fixture(params=["sqlite", "postgres", "mysql"])
def box(request, tmp_path):
    server = f"FISCALHOOK_TEST_{request.param.upper()}"
    box = Box(tmp_path / "hooks.db" if request.param == "sqlite" else os.environ[server])
    box.put("rejected", "P-1", id="dead-1", fail="disk\x1b[2J full")
    box.put("authorized", "P-2", id="dead-2", fail="again")
    box.put("authorized", "P-1", id="waiting")
    return box


def test_list_filters_by_state_type_and_ref(box):
    assert box.ids() == ["dead-1", "dead-2", "waiting"]
    assert box.ids("--state", "DEAD") == ["dead-1", "dead-2"]
    assert box.ids("--type", "NFE.autorizada", "--ref", "P-1") == ["waiting"]
    done = box.run("list", "--limit", 1)
    assert done.stdout.splitlines()[1].split()[1:] == [
        "dead",
        "1",
        "nfe.rejeitada",
        "P-1",
        "dead-1",
    ]
    assert "--limit" in done.stderr


def test_show_gives_the_last_error_escaped(box):
    assert "last error   disk\\u{1b}[2J full" in box.run("show", "dead-1").stdout
    assert box.json("show", "dead-1")["event"]["kind"] == "rejected"
    assert box.run("show", "DEAD-1").returncode == 1


def test_replay_takes_one_or_all_the_dead(box):
    assert box.run("replay", "dead-2").stdout == "replayed 1\n"
    assert box.ids("--state", "dead") == ["dead-1"]
    assert box.json("replay", "--all") == {"replayed": 1, "skipped": 0}
    stats = box.json("stats")
    assert (stats["waiting"], stats["dead"], stats["oldest_waiting_age"] >= 0) == (3, 0, True)


def test_remove_all_needs_a_state_goes_past_one_page_and_spares_a_held_event(box):
    held = box.inbox.next()
    for _ in range(120):
        box.put()
    assert box.run("remove", "--all").returncode == 2
    assert box.json("remove", "--all", "--state", "waiting")["removed"] == 120
    assert box.run("remove", held.event.id).returncode == 1
    assert box.ids() == ["dead-1", "dead-2", "waiting"]


def test_an_id_of_two_accounts_needs_the_account(box):
    box.put(id="waiting", account="shop")
    assert "--account" in box.run("remove", "waiting").stderr
    assert box.json("remove", "waiting", "--account", "shop")["removed"] == 1
    assert box.json("show", "waiting")["account"] is None


def test_a_list_shows_and_filters_by_account(box):
    box.put(id="theirs", account="shop")
    lines = box.run("list", "--account", "shop", "--limit", 1).stdout.splitlines()
    assert [line.split()[3] for line in lines] == ["ACCOUNT", "shop"]


def test_history_tells_each_outcome_and_fails_for_an_unknown_reference(box):
    header, dead, waiting = (it.split() for it in box.run("history", "P-1").stdout.splitlines())
    assert header == ["AT", "OUTCOME", "ATTEMPTS", "TYPE", "ID", "ERROR"]
    assert dead[1:] == ["dead", "1", "nfe.rejeitada", "dead-1", "disk\\u{1b}[2J", "full"]
    assert waiting[1:] == ["queued", "0", "nfe.autorizada", "waiting", "-"]
    assert [it["kind"] for it in box.json("history", "P-1")] == ["rejected", "authorized"]
    unknown = box.run("history", "P-1", "--account", "shop")
    assert (unknown.returncode, "compared exactly" in unknown.stderr) == (1, True)


def test_erase_takes_a_reference_or_all_of_an_account(box):
    box.put("authorized", "P-1", id="theirs", account="shop")
    for unclear in (["P-1"], ["--account", "shop"], ["--all"], ["--all", "--account", ""], [""]):
        assert box.run("erase", *unclear).returncode == 2
    assert box.json("erase", "--all", "--account", "shop") == {"erased": 1}
    assert box.run("erase", "P-1").stdout == "erased 2\n"
    assert "no stored event" in box.run("erase", "P-1").stderr
    assert box.ids() == ["dead-2"]


def test_stats_sets_the_exit_status_by_its_limits(box):
    assert box.run("stats", "--max-dead", 2, "--max-due-age", 600).returncode == 0
    wait_until(lambda: box.json("stats")["oldest_due_age"] > 0, "the event to age")
    done = box.run("stats", "--max-dead", 1, "--max-due-age", 0, "--json")
    assert (done.returncode, json.loads(done.stdout)["due"]) == (1, 1)
    assert ["dead events: 2" in done.stderr, "due for" in done.stderr] == [True, True]

    fiscalhook.Inbox(box.store, namespace=box.namespace).next().fail("backs off")
    assert box.run("stats", "--max-due-age", 0).returncode == 0


def test_prometheus_reads_the_stats_whatever_the_namespace(tmp_path):
    box = Box(tmp_path / "hooks.db", namespace='a"b\\ç')
    box.put(fail="once")
    families = text_string_to_metric_families(box.run("stats", "--prometheus").stdout)
    samples = [sample for family in families for sample in family.samples]
    assert {it.labels["namespace"] for it in samples} == {box.namespace}
    assert [(it.name, it.labels["state"]) for it in samples if it.value] == [
        ("fiscalhook_events", "dead")
    ]


@pytest.mark.parametrize("server", ["FISCALHOOK_TEST_POSTGRES", "FISCALHOOK_TEST_MYSQL"])
def test_a_database_without_our_tables_is_left_alone(server):
    store = new_database(os.environ[server])
    for action in (["stats"], ["list"], ["history", "P-1"], ["erase", "P-1"], ["replay", "--all"]):
        assert command.fiscalhook("inbox", *action, "--store", store).returncode == 2
    sql(store, "CREATE TABLE fiscalhook_schema (absent_until_now int)")

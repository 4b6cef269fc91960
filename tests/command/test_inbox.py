import json
import os
import uuid

import pytest
from support import command
from support.deliveries import SECRET, delivery

import fiscalhook


class Box:
    def __init__(self, store):
        self.store, self.namespace = store, uuid.uuid4().hex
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


@pytest.fixture(params=["sqlite", "postgres"])
def box(request, tmp_path):
    is_sqlite = request.param == "sqlite"
    box = Box(tmp_path / "hooks.db" if is_sqlite else os.environ["FISCALHOOK_TEST_POSTGRES"])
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

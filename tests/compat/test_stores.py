"""Every archived store opens whole. An archive is never changed once it is released."""

import base64
import contextlib
import json
import pickle
import sqlite3

import pytest
from support.deliveries import signature
from support.examples import PHP
from support.processes import wait_until
from support.servers import Redis, run
from support.sinks import sink

from compat import archive
from fiscalhook import Dedup, Event, Inbox, first_time


def archives(*patterns):
    paths = sorted(path for pattern in patterns for path in archive.STORES.glob(pattern))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=[path.name for path in paths])


def known_part(new, old):
    """`new` less the fields that were added after `old` was written."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: known_part(new[key], old[key]) for key in old.keys() & new.keys()}
    if isinstance(old, list) and isinstance(new, list):
        return [known_part(*pair) for pair in zip(new, old, strict=True)]
    return new


def assert_claims(store, claims):
    for status, values in claims.items():
        claim = Dedup(store).claim(Event.from_trusted(values))
        assert (claim.status, claim.event.stale) == (status, status == "acquired")


@archives("dedup-*.bin", "dedup-*.sql")
def test_a_receivers_store(path, tmp_path):
    store, expected = archive.restore(path, tmp_path), archive.contents_of(path)
    entries = expected["entries"]
    assert {it["state"] for it in entries} == {"waiting", "held", "dead", "done", "unmatched"}
    assert known_part(archive.read_inbox(store), entries) == entries
    assert_claims(store, expected["claims"])
    for entry in entries:
        inbox, event = (
            Inbox(store, namespace=entry["namespace"]),
            Event.from_trusted(entry["event"]),
        )
        assert inbox.put(event) == ("queued" if entry["state"] == "dead" else "duplicate")
    assert Inbox(store, namespace="loja-2").next().event.id == "due"


@archives("dedup-*.redis.json")
def test_a_redis_store(path):
    expected = json.loads(path.read_text())
    with Redis() as redis:
        redis.call("MSET", *(word for pair in expected["keys"].items() for word in pair))
        assert_claims(redis.url, expected["claims"])


@archives("outbox-*.bin", "outbox-*.sql")
def test_an_outbox(path, tmp_path):
    store, expected = archive.restore(path, tmp_path), archive.contents_of(path)
    webhooks = expected["webhooks"]
    statuses = {delivery["status"] for it in webhooks for delivery in it["entregas"]}
    assert statuses == {"pendente", "entregue", "falhou"}
    with sink() as server, archive.platform_on(store) as platform:
        assert known_part(archive.read_outbox(platform), webhooks) == webhooks
        (paused,) = (it["id"] for it in webhooks if not it["ativo"])
        platform.call("PATCH", f"/webhooks/{paused}", {"url": server.url, "ativo": True})
        wait_until(lambda: len(server.requests) == 2, "the waiting deliveries")
    assert sorted(body.decode() for _, body in server.requests) == expected["bodies"]
    for headers, body in server.requests:
        at, secret = headers["X-Webhook-Timestamp"], expected["secrets"][paused]
        assert headers["X-Webhook-Signature"] == signature(body, at, secret)


@archives("values-*.json")
def test_what_users_keep_themselves(path):
    kept = json.loads(path.read_text())
    event = Event.from_trusted(kept["event"])
    assert known_part(event.to_dict(), kept["event"]) == kept["event"]
    assert pickle.loads(base64.b64decode(kept["pickle"])) == event
    script = "echo json_encode(unserialize(base64_decode($argv[1])));"
    assert Event.from_trusted(json.loads(run(*PHP, "-r", script, kept["php"]))) == event
    with contextlib.closing(sqlite3.connect(":memory:")) as shop:
        shop.executescript(kept["first_time"])
        assert [first_time(shop, event, scope=it) for it in ("invoice", "mail")] == [False, True]


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_the_current_schemas_have_their_archives(engine, tmp_path):
    store = archive.new_store(engine, tmp_path)
    Inbox(store).counts()
    with archive.platform_on(store):
        for part in ("dedup", "outbox"):
            assert archive.archive_of(store, part).exists(), "run `make archive`"


def test_the_current_mysql_schema_has_its_archive(tmp_path):
    store = archive.new_store("mysql", tmp_path)
    Inbox(store).counts()
    assert archive.archive_of(store, "dedup").exists(), "run `make archive`"

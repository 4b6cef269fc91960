"""What reaches the app behind a relay, and what its answers do."""

import json
import os
import signal
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, providers
from support.command import fiscalhook as command
from support.deliveries import SECRET, delivery, post, request
from support.processes import free_port, is_listening, wait_until
from support.relay import FORWARD_SECRET, forwarded, one_route
from support.servers import Postgres, run
from support.sinks import sink

import fiscalhook

VERIFY_IN_NODE = """
const { Webhook } = require('standardwebhooks');
const [secret, requests] = JSON.parse(require('node:fs').readFileSync(process.argv[1]));
const events = requests.map(([headers, body]) => new Webhook(secret).verify(body, headers));
console.log(events.map((event) => event.kind).join());
"""


@pytest.fixture
def store(tmp_path):
    return tmp_path / "relay.db"


def nowhere():
    return f"http://127.0.0.1:{free_port()}/"


def history(store, ref):
    return [(it.outcome, it.attempts, it.error) for it in fiscalhook.Inbox(store).history(ref)]


def test_each_provider_is_checked_and_reaches_the_app_in_one_shape(store, tmp_path):
    secret = providers.SECRET
    with sink() as app:
        for count, (provider, type) in enumerate(providers.AUTHORIZATIONS.items(), 1):
            options = providers.options(provider)
            with one_route(store, app.url, provider=options, FISCALHOOK_SECRET=secret) as relay:
                url = f"http://127.0.0.1:{relay.port}/any/path?x=1"
                sent = command("send", url, *options, "--event", type, secret=secret)
                assert "queued" in sent.stdout
                relay.wait_for_attempts(1, provider=provider, outcome="handled")
                assert len(app.requests) == count
            with one_route(
                tmp_path / "checked.db", nowhere(), provider=options, FISCALHOOK_SECRET=secret
            ) as relay:
                checked = command(
                    "check", f"http://127.0.0.1:{relay.port}", *options, secret=secret
                )
                assert checked.returncode == 0, checked.stdout
                assert secret not in relay.output
    events = forwarded(app)
    assert [it["provider"] for it in events] == list(providers.AUTHORIZATIONS)
    assert len({(it["kind"], *it, *it["note"]) for it in events}) == 1
    assert [fiscalhook.Event.from_trusted(it).to_dict() for it in events] == events
    assert secret not in repr([(dict(headers), body) for headers, body in app.requests])

    requests = [(dict(headers), body.decode()) for headers, body in app.requests]
    (tmp_path / "requests.json").write_text(json.dumps([FORWARD_SECRET, requests]))
    kinds = run("node", "-e", VERIFY_IN_NODE, tmp_path / "requests.json", cwd=ROOT)
    assert kinds.strip() == ",".join(["authorized"] * 9)


@pytest.mark.parametrize("options", [[], ["--include-stale"]])
def test_a_duplicate_is_never_forwarded_and_a_stale_event_only_if_asked(store, options):
    with sink() as app, one_route(store, app.url, *options) as relay:
        cancellation = delivery("cancelled", "P-1")
        assert [post(relay.port, "/", cancellation)[1] for _ in "12"] == ["queued", "duplicate"]
        relay.wait_for_attempts(1)
        post(relay.port, "/", delivery("authorized", "P-1"))
        relay.wait_for_attempts(1, outcome="stale")
        assert relay.metric("deliveries_total", outcome="duplicate") == 1
    expected = [("cancelled", False), ("authorized", True)][: 1 + len(options)]
    assert [(it["kind"], it["stale"]) for it in forwarded(app)] == expected


def test_retry_after_puts_an_event_off_under_the_same_id_and_spends_no_attempt(store):
    answers = [(429, b"", ("Retry-After", "0")), (503, b"", ("Retry-After", "0.2")), 204]
    with (
        sink(lambda *_: answers.pop(0)) as app,
        one_route(store, app.url, "--max-attempts", 1) as relay,
    ):
        post(relay.port, "/", delivery(ref="P-1"))
        relay.wait_for_attempts(1, outcome="handled")
        assert relay.metric("attempts_total", outcome="retry_later") == 2
    assert len({headers["webhook-id"] for headers, _ in app.requests}) == 1
    assert [it["attempt"] for it in forwarded(app)] == [1, 1, 1]


def test_any_other_answer_is_a_failed_attempt_whose_error_names_the_cause(store):
    release = threading.Event()
    answers = {
        "error": (500, "sem conexão\x1b[2J\n".encode()),
        "busy": (503, b""),
        "missing": (404, b"", ("Retry-After", "1")),
        "moved": (307, b"", ("Location", "/elsewhere")),
    }

    def answer(_, body):
        return answers.get(json.loads(body)["ref"]) or (release.wait() and 200)

    with (
        sink(answer) as app,
        one_route(store, app.url + "?token=hidden", "--max-attempts", 1, "--timeout", 2) as relay,
    ):
        for ref in (*answers, "slow"):
            post(relay.port, "/", delivery(ref=ref))
        relay.wait_for_attempts(5, outcome="dead")
        assert (relay.metric("events", state="dead"), relay.health()) == (5, 200)
        assert {ref: history(store, ref)[0][2] for ref in (*answers, "slow")} == {
            "error": "the app answered 500: sem conexão\x1b[2J",
            "busy": "the app answered 503",
            "missing": "the app answered 404",
            "moved": "the app answered 307, and no redirect is followed: forward to its new URL",
            "slow": "the app did not answer in 2 s",
        }
        assert ("\x1b" in relay.output, "hidden" in relay.output) == (False, False)

        answers.clear()
        release.set()
        assert command("inbox", "replay", "--all", "--store", store).stdout == "replayed 5\n"
        relay.wait_for_attempts(5, outcome="handled")
    assert len({headers["webhook-id"] for headers, _ in app.requests}) == 5


def test_an_event_is_kept_while_the_app_is_down(store):
    with one_route(store, nowhere()) as relay:
        assert post(relay.port, "/", delivery(ref="P-1")) == (200, "queued")
        relay.wait_for_attempts(1, outcome="handler_failed")
    ((outcome, _, error),) = history(store, "P-1")
    assert (outcome, "Connection refused" in error) == ("handler_failed", True)


def test_the_public_address_serves_nothing_else_and_refuses_a_large_body_unread(store):
    with one_route(store, nowhere()) as relay:
        assert [request(relay.port, "GET", it)[0] for it in ("/metrics", "/health")] == [405, 405]
        assert request(relay.port, "POST", "/", headers={"Content-Length": 5 << 20}) == (
            413,
            b'{"outcome":"body_too_large"}',
        )
        assert relay.metric("deliveries_total", outcome="body_too_large") == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_the_event_in_hand_end(store, number):
    release = threading.Event()
    with sink(lambda *_: release.wait() and 200) as app, one_route(store, app.url) as relay:
        post(relay.port, "/", delivery(ref="P-1"))
        wait_until(lambda: app.requests, "the app to be called")
        relay.popen.send_signal(number)
        wait_until(lambda: not is_listening(relay.port), "the port to close")
        release.set()
        assert relay.popen.wait(30) == 0
    assert history(store, "P-1") == [("handled", 1, None)]


@pytest.mark.parametrize("server", ["FISCALHOOK_TEST_POSTGRES", "FISCALHOOK_TEST_MYSQL"])
def test_relays_that_share_a_database_forward_each_event_once_and_in_order(server):
    options = ["--namespace", uuid.uuid4().hex, "--include-stale"]
    kinds = ["rejected", "authorized", "cancelled"]
    sent = [delivery(kind, f"P-{number}") for number in range(30) for kind in kinds]
    with (
        sink() as app,
        one_route(os.environ[server], app.url, *options) as one,
        one_route(os.environ[server], app.url, *options) as two,
        ThreadPoolExecutor(8) as pool,
    ):
        jobs = [pool.submit(post, relay.port, "/", it) for it in sent for relay in (one, two)]
        assert [it.result() for it in jobs].count((200, "queued")) == len(sent)
        wait_until(lambda: one.metric("events", state="done") == len(sent), "every event")
    events = forwarded(app)
    assert sorted(it["id"] for it in events) == sorted(it.id for it in sent)
    for ref in {it["ref"] for it in events}:
        fresh = [kinds.index(it["kind"]) for it in events if it["ref"] == ref and not it["stale"]]
        assert (fresh == sorted(fresh), fresh[-1]) == (True, 2)


def test_a_database_that_is_down_is_waited_for_and_fails_the_health_check():
    with Postgres() as database, sink() as app:
        database.stop()
        with one_route(database.url, app.url) as relay:
            assert (relay.health(), relay.metric("store_up")) == (503, 0)
            assert post(relay.port, "/", delivery()) == (503, "store_unavailable")
            database.start()
            wait_until(lambda: post(relay.port, "/", delivery())[0] == 200, "the store")
            relay.wait_for_attempts(1, outcome="handled")
            assert relay.health() == 200
            database.stop()
            wait_until(lambda: relay.health() == 503, "the check to fail")


def test_a_store_that_can_never_work_ends_the_relay(store, monkeypatch):
    monkeypatch.setenv("FISCALHOOK_FORWARD_SECRET", FORWARD_SECRET)
    store.write_text("notes")
    route = ["--provider", "emitza", "--environment", "any", "--forward", nowhere()]
    done = command("relay", *route, "--store", store, "--listen", 0, "--metrics", 0, secret=SECRET)
    assert (done.returncode, store.read_text()) == (2, "notes")

"""Many real processes on one store, some of which fail or die."""

import http.client
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.deliveries import delivery
from support.probes import LANGUAGES, send_at_once
from support.processes import wait_until

import fiscalhook

HANDLED, QUEUED, DUPLICATE = (200, "handled"), (200, "queued"), (200, "duplicate")
IN_PROGRESS = (503, "in_progress")

with_inbox = pytest.mark.parametrize("site", ["sqlite", "postgres", "mysql"], indirect=True)
on_sqlite = pytest.mark.parametrize("site", ["sqlite"], indirect=True)


def counts(site):
    return fiscalhook.Inbox(site.store, namespace=site.namespace).counts()


def assert_fifty_copies_run_once(site, endpoints):
    sent = delivery()
    replies = Counter(send_at_once(endpoints, [sent] * 50))
    assert replies[HANDLED] == 1
    assert set(replies) <= {HANDLED, DUPLICATE, IN_PROGRESS}
    assert site.journal("start") == [sent.id]


def test_fifty_simultaneous_copies_run_the_handler_once(site, language):
    if language == "node":
        endpoints = [site.serve("node") for _ in range(3)]
    else:
        endpoints = [site.serve(language, workers=4)]
    assert_fifty_copies_run_once(site, endpoints)


def test_three_languages_on_one_store_run_the_handler_once(site):
    assert_fifty_copies_run_once(site, [site.serve(name, workers=2) for name in LANGUAGES])


def test_a_handler_that_throws_loses_nothing(site, language):
    endpoint, sent = site.serve(language), delivery()
    with site.told_to("fail"):
        assert endpoint.send(sent) == (500, "handler_failed")
    assert [endpoint.send(sent), endpoint.send(sent)] == [HANDLED, DUPLICATE]
    assert site.journal("end") == [sent.id]


def test_a_receiver_killed_in_its_handler_loses_nothing(site, language):
    doomed, survivor, sent = site.serve(language, lease=4), site.serve(language), delivery()
    with site.told_to("hold"), ThreadPoolExecutor() as pool:
        unanswered = pool.submit(doomed.send, sent)
        site.wait_for("start", [sent.id])
        assert survivor.send(sent) == IN_PROGRESS
        doomed.process.kill()
        with pytest.raises((OSError, http.client.HTTPException)):
            unanswered.result()
    while (reply := survivor.send(sent)) == IN_PROGRESS:
        assert site.journal("end") == []
    assert (reply, site.journal("end")) == (HANDLED, [sent.id])


@with_inbox
def test_a_killed_receiver_and_worker_lose_no_queued_event(site, language):
    endpoint, sent = site.serve(language, deferred=True), delivery()
    assert endpoint.send(sent) == QUEUED
    endpoint.process.kill()
    with site.told_to("hold"):
        worker = site.work(language, lease=1)
        site.wait_for("start", [sent.id])
        worker.kill()
    site.work(language)
    site.wait_for("end", [sent.id])
    wait_until(lambda: counts(site)["done"] == 1, "the event to be done")


@with_inbox
def test_workers_in_three_languages_share_a_backlog(site):
    backlog = [delivery() for _ in range(40)]
    endpoints = [site.serve(name, workers=2, deferred=True) for name in LANGUAGES]
    assert Counter(send_at_once(endpoints, backlog * 2)) == {QUEUED: 40, DUPLICATE: 40}
    for name in LANGUAGES:
        site.work(name)
    wait_until(lambda: counts(site)["done"] == 40, "the backlog to be done")
    assert sorted(site.journal("start")) == sorted(sent.id for sent in backlog)


@on_sqlite
def test_sigterm_lets_a_worker_finish_the_event_in_hand(site, language):
    endpoint, first = site.serve(language, deferred=True), delivery()
    assert [endpoint.send(first), endpoint.send(delivery())] == [QUEUED] * 2
    with site.told_to("hold"):
        worker = site.work(language)
        site.wait_for("start", [first.id])
        worker.signal(signal.SIGTERM)
    assert worker.popen.wait(60) == 0
    assert counts(site)["done"] == len(site.journal("start")) == len(site.journal("end"))
    assert counts(site)["held"] == 0


@on_sqlite
def test_the_hosts_own_sqlite_opening_the_store_costs_no_event(site, language):
    endpoint, sent = site.serve(language), [delivery() for _ in range(6)]
    with site.told_to("peek"):
        assert [endpoint.send(each) for each in sent[:3]] == [HANDLED] * 3
    assert [endpoint.send(each) for each in sent[3:]] == [HANDLED] * 3
    endpoint.process.kill()
    other = site.serve(language)
    assert [other.send(each) for each in sent] == [DUPLICATE] * 6


@on_sqlite
def test_an_id_or_ref_forges_no_log_line(site, language):
    hostile = "x'\"\0\x1b[2J\r\nFORGED line\n    at FORGED (x.js:1:1)\n" + "y" * 10_000
    endpoint = site.serve(language)
    with site.told_to("fail"):
        assert endpoint.send(delivery(id=hostile)) == (500, "handler_failed")
    assert "FORGED" in endpoint.log
    assert not {"\0", "\x1b"} & set(endpoint.log)
    lines = [line.strip() for line in endpoint.log.splitlines()]
    assert not [line for line in lines if line.startswith(("FORGED", "at FORGED"))]

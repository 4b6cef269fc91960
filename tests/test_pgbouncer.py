"""Both sides behind a pooler, where no statement or setting outlives its transaction."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.command import Platform
from support.deliveries import delivery
from support.probes import LANGUAGES, Site, send_at_once
from support.processes import wait_until
from support.servers import PgBouncer
from support.sinks import sink

import fiscalhook


@pytest.fixture
def store():
    with PgBouncer(os.environ["FISCALHOOK_TEST_POSTGRES"]) as pooler:
        yield pooler.url


def test_a_backlog_is_stored_and_handled_once(store, tmp_path):
    backlog = [delivery() for _ in range(20)]
    with Site(tmp_path, store) as site:
        replies = send_at_once([site.serve("node", deferred=True)], backlog * 2)
        assert Counter(replies) == {(200, "queued"): 20, (200, "duplicate"): 20}
        for language in LANGUAGES:
            site.work(language)
        inbox = fiscalhook.Inbox(store, namespace=site.namespace)
        wait_until(lambda: inbox.counts()["done"] == 20, "the backlog to be done")
        assert sorted(site.journal("start")) == sorted(sent.id for sent in backlog)


def test_published_events_are_delivered_once(store):
    with sink() as receiver, Platform(store, "--allow-loopback") as platform:
        webhook = platform.register(receiver.url)
        with ThreadPoolExecutor(8) as pool:
            published = list(pool.map(lambda _: platform.publish(), range(40)))
        platform.wait_for_total(webhook, "entregue", 40)
    assert sorted(headers["X-Webhook-Id"] for headers, _ in receiver.requests) == sorted(published)

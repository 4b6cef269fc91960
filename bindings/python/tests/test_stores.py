"""Dedup, Claim and Inbox, as Python sees them."""

import os
from datetime import timezone

import pytest
from samples import event, receiver

from fiscalhook import ConfigError, Dedup, Inbox, StoreError

with_an_inbox = pytest.mark.parametrize("store", ["sqlite", "postgres", "mysql"], indirect=True)


def test_a_claim_is_held_released_and_completed(store):
    dedup, sample = Dedup(**store), event()
    claim = dedup.claim(sample)
    assert (claim.status, dedup.claim(sample).status) == ("acquired", "in_progress")
    claim.renew()
    claim.release()
    dedup.claim(sample).complete()
    assert dedup.claim(sample).status == "done"
    assert dedup.claim(sample, account="a").event.account == "a"
    with pytest.raises(StoreError) as raised:
        claim.complete()
    assert raised.value.code == "lease_lost"


def test_a_with_block_settles_only_an_open_claim(store):
    dedup, sample = Dedup(**store), event()
    with pytest.raises(KeyboardInterrupt), dedup.claim(sample):
        raise KeyboardInterrupt
    with dedup.claim(sample) as claim:
        claim.release()
    with dedup.claim(sample) as claim:
        with dedup.claim(sample) as other:
            assert (claim.status, other.status) == ("acquired", "in_progress")
        assert dedup.claim(sample).status == "in_progress"
    assert dedup.claim(sample).status == "done"


@with_an_inbox
def test_the_inbox_lists_counts_replays_and_removes(store):
    inbox, sample = Inbox(**store, max_attempts=1), event(id="e\0'1", data={"ref": "P-1"})
    assert [inbox.put(sample, account="a") for _ in range(2)] == ["queued", "duplicate"]
    assert inbox.counts()["oldest_waiting_age"] >= 0
    with pytest.raises(ValueError, match="bad"), inbox.next():
        raise ValueError("bad \ud800")
    assert inbox.next() is None

    [entry] = inbox.list(state="dead", type=sample.type, ref="P-1", id=sample.id, limit=1)
    assert (entry.state, entry.attempts, entry.due_at) == ("dead", 1, None)
    assert entry.last_error.startswith("ValueError: bad")
    assert (entry.event.account, entry.received_at.tzinfo) == ("a", timezone.utc)
    assert inbox.list(after=entry.position) == []

    assert inbox.replay(entry.event)
    with inbox.next() as claim:
        assert (claim.event.body, claim.attempts) == (sample.body, 1)
    empty = {"waiting": 0, "held": 0, "dead": 0, "unmatched": 0, "oldest_waiting_age": None}
    assert inbox.counts() == {**empty, "done": 1, "due": 0, "oldest_due_age": None}
    assert [inbox.remove(entry.event) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("misuse", "named"),
    [
        (lambda: Dedup(None), "store"),
        (lambda: Dedup(":memory:", lease="300"), "lease"),
        (lambda: Dedup(":memory:", namespace=1), "namespace"),
        (lambda: Dedup(":memory:").claim({"id": "e"}), "event"),
        (lambda: Dedup(":memory:").claim(event(), account=7), "account"),
        (lambda: Inbox(":memory:").list(state="lost"), "state"),
        (lambda: Inbox(os.environ["FISCALHOOK_TEST_REDIS"]), "Redis"),
    ],
)
def test_a_wrong_argument_is_named(misuse, named):
    with pytest.raises(ConfigError, match=named):
        misuse()


def test_no_repr_shows_a_secret_or_a_password():
    url = "postgres://shop:whsec_password@127.0.0.1/shop"
    hooks = receiver(store=url)
    assert "whsec" not in repr([hooks, vars(hooks), Dedup(url), Inbox(url)])

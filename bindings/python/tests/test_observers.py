"""Observers and the log, with the manual's lines for Sentry and Prometheus."""

import gc
import weakref

import prometheus_client
import pytest
import sentry_sdk
from samples import SECRET, delivery, once, queued, raising, receiver
from sentry_sdk.integrations.atexit import AtexitIntegration
from sentry_sdk.transport import Transport
from snippets import run_snippet

from fiscalhook import VerificationError


def watched(hooks):
    seen = []
    hooks.observe(seen.append)
    return seen


def test_an_observer_sees_each_delivery_with_the_handlers_own_exception(handle, caplog):
    error, sample = ValueError("no stock"), delivery()
    hooks = receiver(once(raising(error)))
    seen = watched(hooks)
    for _ in range(3):
        handle(hooks, *sample)
    assert [it.outcome for it in seen] == ["handler_failed", "handled", "duplicate"]
    assert [it.error for it in seen] == [error, None, None]
    assert {(it.provider, it.event.body, it.attempt, it.dead) for it in seen} == {
        ("emissornfe", sample[0], None, False)
    }
    assert all(it.seconds > 0 for it in seen)
    assert [record.exc_info[1] for record in caplog.records] == [error]


def test_an_observer_sees_each_attempt(work, caplog):
    error = ValueError()
    hooks = queued(raising(error), max_attempts=2)
    seen = watched(hooks)
    for _ in range(2):
        work(hooks, concurrency=2, until_idle=True)
        hooks.advance_clock(60)
    assert [(it.attempt, it.error, it.dead) for it in seen] == [(1, error, False), (2, error, True)]
    assert caplog.records[-1].exc_info[1] is error


def test_a_refusal_names_its_provider_and_account(handle, caplog):
    hooks = receiver(id, secrets=lambda shop: "whsec_wrong" if shop == "shop-137" else SECRET)
    seen = watched(hooks)
    for number in range(200):
        handle(hooks, *delivery(), account=f"shop-{number}")
    [refused] = [it for it in seen if it.outcome != "handled"]
    assert (refused.account, refused.event) == ("shop-137", None)
    assert isinstance(refused.error, VerificationError)
    [warning] = caplog.messages
    assert warning.endswith('[emissornfe account="shop-137"]')


@pytest.mark.parametrize(("headers", "secret"), [(5, SECRET), (None, 5)])
def test_unreadable_headers_or_a_secret_that_is_not_text_are_answered(handle, headers, secret):
    body, signed = delivery()
    reply = handle(receiver(id, secrets=lambda _: secret), body, headers or signed, account="a")
    assert (reply.status, reply.outcome) == (500, "invalid_config")


def test_an_observer_that_raises_is_logged_and_changes_nothing(handle, caplog):
    hooks, error = receiver(id), KeyError("label")
    hooks.observe(raising(error))
    seen = watched(hooks)
    assert handle(hooks, *delivery()).outcome == seen[0].outcome == "handled"
    assert [record.exc_info[1] for record in caplog.records] == [error]


@pytest.mark.parametrize("deferred", [False, True])
def test_a_failure_leaks_neither_its_exception_nor_its_frames(handle, work, deferred, caplog):
    caplog.set_level("CRITICAL", "fiscalhook")
    markers = []

    def handler(_):
        local = set()
        markers.append(weakref.ref(local))
        raise ValueError

    hooks = receiver(handler, deferred=deferred)
    handle(hooks, *delivery())
    if deferred:
        work(hooks, until_idle=True)
    gc.collect()
    assert [marker() for marker in markers] == [None]


@pytest.fixture
def sentry():
    events = []

    class Memory(Transport):
        def capture_envelope(self, envelope):
            events.extend(filter(None, [envelope.get_event()]))

    sentry_sdk.init(
        dsn="http://key@127.0.0.1/1",
        transport=Memory,
        release="test",
        auto_enabling_integrations=False,
        disabled_integrations=[AtexitIntegration()],
    )
    yield events
    sentry_sdk.get_client().close()
    sentry_sdk.get_global_scope().set_client(None)


@pytest.mark.parametrize("with_observer", [False, True])
def test_sentry_gets_a_failure_once_with_its_cause_and_no_secret(sentry, with_observer):
    def invoice(_):
        raise RuntimeError("no invoice") from KeyError("stock")

    hooks = receiver(invoice, secrets=lambda _: SECRET, deferred=True)
    if with_observer:
        run_snippet(6, hooks=hooks)
    hooks.handle(*delivery(), account="bakery")
    hooks.handle(b"{}", {}, account="bakery")
    hooks.work(concurrency=2, until_idle=True)
    [event] = sentry
    cause, error = event["exception"]["values"]
    assert (cause["type"], error["value"]) == ("KeyError", "no invoice")
    assert error["stacktrace"]["frames"][-1]["function"] == "invoice"
    assert event.get("tags", {}).get("account") == ("bakery" if with_observer else None)
    assert SECRET not in repr(event)


def test_prometheus_counts_each_outcome():
    hooks, sample = receiver(once(raising(ValueError()))), delivery()
    histogram = run_snippet(7, hooks=hooks)["seconds"]
    for sent in (sample, sample, sample, sample, (b"{}", {})):
        hooks.handle(*sent)
    page = prometheus_client.generate_latest().decode()
    prometheus_client.REGISTRY.unregister(histogram)
    counts = {"handler_failed": 1, "handled": 1, "duplicate": 2, "missing_signature": 1}
    for outcome, count in counts.items():
        labels = f'outcome="{outcome}",provider="emissornfe"'
        assert f"fiscalhook_seconds_count{{{labels}}} {count}.0\n" in page

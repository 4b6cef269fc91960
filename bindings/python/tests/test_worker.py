"""A worker's options, plain and asynchronous. `test_signals.py` has what needs a process."""

import asyncio
import contextvars
import threading

import pytest
from samples import SECRET, delivery, once, queued, raising, receiver

import fiscalhook
from fiscalhook import ConfigError, Inbox, RetryLater, Summary


@pytest.mark.parametrize("store", ["sqlite", "postgres", "mysql"], indirect=True)
def test_every_slot_is_used_and_no_more(store, work):
    everyone, held, inbox = threading.Barrier(8, timeout=20), [], Inbox(**store)

    def handler(_):
        everyone.wait()
        held.append(inbox.counts()["held"])

    hooks = queued(handler, count=24, **store)
    assert work(hooks, concurrency=8, until_idle=True) == Summary(handled=24, failed=0, dead=0)
    assert (max(held), inbox.counts()["done"]) == (8, 24)


def test_async_handlers_run_side_by_side():
    started, all_started = [], asyncio.Event()

    async def handler(event):
        started.append(event)
        if len(started) == 300:
            all_started.set()
        await asyncio.wait_for(all_started.wait(), 20)

    worker = queued(handler, count=300).work_async(concurrency=300, until_idle=True)
    assert asyncio.run(worker).handled == 300


def test_one_slot_is_the_calling_thread():
    threads = []
    queued(lambda _: threads.append(threading.current_thread())).work(until_idle=True)
    assert threads == [threading.current_thread()]


def test_slots_inherit_the_callers_context_variables(work):
    variable, seen = contextvars.ContextVar("variable"), []
    variable.set("the caller's")
    work(queued(lambda _: seen.append(variable.get())), concurrency=2, until_idle=True)
    assert seen == ["the caller's"]


def test_one_shops_backlog_does_not_hold_up_another(work):
    order = []
    hooks = receiver(lambda it: order.append(it.account), secrets=lambda _: SECRET, deferred=True)
    for number, shop in enumerate(["busy"] * 60 + ["quiet"]):
        hooks.handle(*delivery(data={"ref": f"P-{number}"}), account=shop)
    work(hooks, until_idle=True)
    assert order.index("quiet") < 2


@pytest.mark.parametrize(
    "work", [fiscalhook.work, lambda *it, **how: asyncio.run(fiscalhook.work_async(*it, **how))]
)
def test_receivers_in_one_loop_keep_their_own_handlers_and_observers(work):
    outcomes = []
    good, bad = queued(id, count=3), queued(raising(ValueError()), count=2, max_attempts=1)
    bad.observe(lambda seen: outcomes.append(seen.outcome))
    assert work([good, bad], concurrency=4, until_idle=True) == Summary(3, 2, 2)
    assert outcomes == ["handler_failed"] * 2


@pytest.mark.parametrize("flag", [threading.Event, asyncio.Event])
def test_stop_finishes_the_event_in_hand_and_takes_no_other(work, flag):
    stop = flag()
    hooks = queued(lambda _: stop.set(), count=3)
    assert work(hooks, stop=stop).handled == 1
    assert work(hooks, until_idle=True).handled == 2


def test_max_seconds_ends_an_idle_worker(work):
    hooks = queued(id)
    assert work(hooks, max_seconds=0).handled == 0
    assert work(hooks, max_seconds=0.3).handled == 1


def test_a_failure_spends_an_attempt_and_retry_later_does_not(work, caplog):
    attempts, endings = [], [RetryLater(60), RetryLater(60), ValueError(), ValueError()]

    def handler(event):
        attempts.append(event.attempt)
        raise endings.pop(0)

    hooks = queued(handler, max_attempts=2)

    def after(seconds):
        hooks.advance_clock(seconds)
        return work(hooks, until_idle=True)

    assert [after(0), after(30), after(30)] == [Summary(0, 0, 0)] * 3
    assert (attempts, "ERROR" in caplog.text) == ([1, 1], False)
    assert [after(60), after(60)] == [Summary(0, 1, 0), Summary(0, 1, 1)]
    assert attempts == [1, 1, 1, 2]


def test_an_event_put_off_for_a_day_is_dead(work):
    hooks = queued(raising(RetryLater(1)))
    work(hooks, until_idle=True)
    hooks.advance_clock(86_401)
    assert work(hooks, until_idle=True) == Summary(0, 0, 1)


def test_inline_retry_later_is_a_503_and_the_retry_runs(handle):
    hooks, sample = receiver(once(raising(RetryLater(2)))), delivery()
    replies = [handle(hooks, *sample) for _ in range(2)]
    assert [(it.status, it.outcome) for it in replies] == [(503, "retry_later"), (200, "handled")]


@pytest.mark.parametrize("concurrency", [1, 2])
def test_system_exit_gives_back_the_event_and_ends_the_worker(work, concurrency):
    hooks = queued(once(raising(SystemExit(3))))
    with pytest.raises(SystemExit):
        work(hooks, concurrency=concurrency)
    hooks.advance_clock(60)
    assert work(hooks, until_idle=True).handled == 1


def test_a_cancelled_worker_gives_back_its_events():
    async def scenario():
        started = asyncio.Event()
        hooks = queued(once(lambda _: hang(started)))
        worker = asyncio.create_task(hooks.work_async())
        await started.wait()
        worker.cancel()
        with pytest.raises(asyncio.CancelledError):
            await worker
        hooks.advance_clock(60)
        return await hooks.work_async(until_idle=True)

    assert asyncio.run(scenario()).handled == 1


async def hang(started):
    started.set()
    await asyncio.Event().wait()


def test_an_outage_is_raised_only_by_a_run_until_idle(work, tmp_path, caplog):
    hooks = receiver(id, store=tmp_path / "absent/hooks.db", deferred=True)
    with pytest.raises(fiscalhook.StoreError):
        work(hooks, until_idle=True)
    assert work(hooks, max_seconds=0.3) == Summary(0, 0, 0)
    assert "the worker is waiting" in caplog.text


@pytest.mark.parametrize(
    "options",
    [
        {"concurrency": 0},
        {"concurrency": "2"},
        {"concurrency": 1001},
        {"max_seconds": -1},
        {"stop": True},
        {"signals": "no"},
        {"until_idle": 1},
    ],
    ids=str,
)
def test_a_wrong_option_is_named(work, options):
    with pytest.raises(ConfigError, match=next(iter(options))):
        work(queued(id), **options)


@pytest.mark.parametrize(
    ("misuse", "named"),
    [
        (lambda: fiscalhook.work(receiver(id)), "list of Receiver"),
        (lambda: fiscalhook.work([]), "at least one"),
        (lambda: RetryLater(-1), "delay"),
        (lambda: receiver(store="unused.db").advance_clock(1), "memory"),
        (lambda: receiver().observe(hang), "plain function"),
    ],
)
def test_a_misuse_is_named(misuse, named):
    with pytest.raises(ConfigError, match=named):
        misuse()

"""The handler loop, plain and asynchronous."""

import asyncio
import logging
import os
import signal
import socket
import subprocess
import sys
import threading

import pytest
from samples import SECRET, delivery, once, raising, receiver

from fiscalhook import ConfigError, Inbox


@pytest.fixture
def backlog(tmp_path):
    """A deferred receiver with two events waiting, and its inbox."""
    hooks = receiver(store=tmp_path / "hooks.db", deferred=True)
    for ref in ("P-1", "P-2"):
        assert hooks.handle(*delivery(data={"ref": ref})).outcome == "queued"
    return hooks, Inbox(tmp_path / "hooks.db")


async def asynchronous(_):
    await asyncio.sleep(0)


def test_a_failed_event_is_handled_on_its_retry_and_then_never_again(store, handle):
    hooks, sample = receiver(once(raising(StopIteration())), **store), delivery()
    replies = [handle(hooks, *sample) for _ in range(3)]
    assert [reply.outcome for reply in replies] == ["handler_failed", "handled", "duplicate"]
    assert (replies[1].status, replies[1].body) == (200, b'{"outcome":"handled"}')
    assert replies[1].headers == {"Content-Type": "application/json"}


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, asyncio.CancelledError])
def test_a_base_exception_releases_the_claim_and_propagates(handle, error):
    hooks, sample = receiver(once(raising(error()))), delivery()
    with pytest.raises(error):
        handle(hooks, *sample)
    assert handle(hooks, *sample).outcome == "handled"


@pytest.mark.parametrize("handler", [asynchronous, lambda event: asynchronous(event)])
def test_handle_refuses_an_async_handler_and_leaves_the_event_undone(handler):
    hooks, sample = receiver(handler), delivery()
    with pytest.raises(ConfigError, match="handle_async"):
        hooks.handle(*sample)
    assert asyncio.run(hooks.handle_async(*sample)).outcome == "handled"


@pytest.mark.parametrize("handler", [asynchronous, lambda event: asynchronous(event)])
def test_work_refuses_an_async_handler_and_leaves_the_events_undone(backlog, handler):
    hooks, inbox = backlog
    hooks.on("*")(handler)
    with pytest.raises(ConfigError, match="work_async"):
        hooks.work(until_idle=True)
    assert inbox.counts()["waiting"] == 2


def test_on_returns_the_function():
    assert receiver().on("*")(print) is print


@pytest.mark.parametrize(
    ("misuse", "named"),
    [
        (lambda: receiver(store=None), "store"),
        (lambda: receiver(environment=None), "environment"),
        (lambda: receiver(secrets=None), "secret"),
        (lambda: receiver(deferred="false"), "deferred"),
        (lambda: receiver().on("authorised"), "authorised"),
        (lambda: receiver().on(print), "name"),
        (lambda: receiver(lambda _: (yield)), "yield"),
        (lambda: receiver().handle(*delivery(), account="a"), "fixed secrets"),
        (lambda: receiver().work(), "handler"),
        (lambda: receiver(secrets=asynchronous).handle(*delivery(), account="a"), "async"),
    ],
)
def test_a_misuse_is_named(misuse, named):
    with pytest.raises(ConfigError, match=named):
        misuse()


def test_a_parsed_body_is_answered_and_the_log_names_the_fix(handle, caplog):
    reply = handle(receiver(print), {"id": "e"}, delivery()[1])
    assert (reply.status, reply.outcome) == (500, "body_not_raw")
    assert "raw body" in caplog.text


def test_secrets_are_looked_up_only_for_an_account(handle):
    seen = []
    hooks = receiver(seen.append, secrets={"a": ["whsec_old", SECRET], "b": None}.__getitem__)
    outcomes = [handle(hooks, *delivery(), account=name).outcome for name in ("a", "b", None, "c")]
    assert outcomes == ["handled", "unknown_account", "unknown_account", "handler_failed"]
    assert [event.account for event in seen] == ["a"]


def test_a_trace_is_logged_and_no_text_forges_a_line(handle, caplog):
    def invoice(event):
        try:
            raise ValueError(event.ref)
        except ValueError as error:
            raise RuntimeError(event.ref) from error

    forged = "%s\nforged\r\x1b\u2028"
    handle(receiver(invoice), *delivery(id=forged, data={"ref": forged}))
    [record] = caplog.records
    first, *rest = logging.Formatter().format(record).splitlines()
    assert (record.name, record.levelname) == ("fiscalhook", "ERROR")
    assert record.exc_info[1].args == (forged,)
    assert "RuntimeError" in first
    assert any(line.endswith("in invoice") for line in rest)
    assert any("Caused by 'ValueError" in line for line in rest)
    assert all(line.startswith("  ") and line.isprintable() for line in rest)


def test_a_bare_import_starts_nothing_and_still_gives_adapters_and_warnings():
    program = """if True:
        import sys, threading, fiscalhook
        assert threading.active_count() == 1 and not {"flask", "django"} & set(sys.modules)
        fiscalhook.flask.blueprint, fiscalhook.django.view, fiscalhook.asgi.app
        fiscalhook.Receiver("emitza", "s", store=":memory:", environment="any").handle(b"", {})
    """
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert b"missing_signature" in ran.stderr


def test_handle_async_works_in_a_fork_of_a_process_that_used_it():
    program = """if True:
        import asyncio, os, samples
        def handle():
            reply = samples.receiver(id).handle_async(*samples.delivery())
            print(asyncio.run(reply).outcome, flush=True)
        handle()
        os.wait() if os.fork() else handle()
    """
    command = [sys.executable, "-c", program]
    printed = subprocess.check_output(command, cwd=os.path.dirname(__file__), timeout=30)
    assert printed.split() == [b"handled", b"handled"]


async def fifty_at_once(hooks):
    samples = [delivery(data={"ref": f"P-{number}"}) for number in range(50)]
    replies = await asyncio.gather(*(hooks.handle_async(*sample) for sample in samples))
    return {reply.outcome for reply in replies}


def test_fifty_plain_handlers_run_side_by_side_off_the_loop():
    everyone = threading.Barrier(50, timeout=20)
    assert asyncio.run(fifty_at_once(receiver(lambda _: everyone.wait()))) == {"handled"}


def test_python_runs_while_a_store_is_silent():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hooks = receiver(print, store=f"redis://127.0.0.1:{silent.getsockname()[1]}")
        request = threading.Thread(target=hooks.handle, args=delivery())
        request.start()
        with silent.accept()[0]:
            assert request.is_alive()
    request.join()


def test_a_cancelled_request_keeps_its_claim_until_its_plain_handler_ends():
    started, may_end = threading.Event(), threading.Event()
    hooks, sample = receiver(once(lambda _: (started.set(), may_end.wait(20)))), delivery()

    async def scenario():
        request = asyncio.create_task(hooks.handle_async(*sample))
        await asyncio.to_thread(started.wait)
        request.cancel()
        assert (await hooks.handle_async(*sample)).outcome == "in_progress"
        may_end.set()
        with pytest.raises(asyncio.CancelledError):
            await request
        assert (await hooks.handle_async(*sample)).outcome == "handled"

    asyncio.run(scenario())


def test_a_request_cancelled_while_it_claims_leaves_nothing_held():
    hooks, sample = receiver(asynchronous), delivery()

    async def scenario():
        request = asyncio.create_task(hooks.handle_async(*sample))
        await asyncio.sleep(0)
        request.cancel()
        await asyncio.wait([request])
        return request.cancelled(), (await hooks.handle_async(*sample)).outcome

    assert asyncio.run(scenario()) == (True, "handled")


def test_a_worker_goes_on_after_a_failure(backlog, work):
    hooks, inbox = backlog
    hooks.on("*")(once(raising(ValueError("no such order"))))
    work(hooks, until_idle=True)
    entries = [(entry.state, entry.last_error) for entry in inbox.list()]
    assert entries == [("waiting", "ValueError: no such order"), ("done", None)]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_the_worker_after_the_event_in_hand(backlog, work, number):
    hooks, inbox = backlog
    earlier = signal.getsignal(number)
    hooks.on("*")(lambda _: os.kill(os.getpid(), number))
    work(hooks)
    assert [entry.state for entry in inbox.list()] == ["done", "waiting"]
    assert signal.getsignal(number) is earlier


def test_one_signal_stops_every_async_worker(backlog, tmp_path):
    hooks, idle = backlog[0], receiver(print, store=tmp_path / "idle.db")
    hooks.on("*")(once(lambda _: os.kill(os.getpid(), signal.SIGTERM)))

    async def both():
        await asyncio.wait_for(asyncio.gather(hooks.work_async(), idle.work_async()), 20)

    asyncio.run(both())
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_a_worker_runs_off_the_main_thread(backlog, work):
    hooks, inbox = backlog
    hooks.on("*")(id)
    worker = threading.Thread(target=work, args=[hooks], kwargs={"until_idle": True})
    worker.start()
    worker.join()
    assert inbox.counts()["done"] == 2

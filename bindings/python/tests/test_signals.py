"""Workers in processes of their own, with real signals and handlers that never return."""

import signal
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from support.processes import Process

PRELUDE = """
import asyncio, ctypes, multiprocessing, signal, sys, threading, time
from samples import once, queued
"""
FORMS = {
    "one slot": "hooks.work({})",
    "threads": "hooks.work(concurrency=2, {})",
    "asyncio": "asyncio.run(hooks.work_async({}))",
}
each_form = pytest.mark.parametrize("form", FORMS)


def worker(setup, form, options=""):
    program = f"{PRELUDE}{dedent(setup)}\nprint({FORMS[form].format(options)})"
    return Process([sys.executable, "-u", "-c", program], cwd=Path(__file__).parent)


def wait_for_line(process, text):
    process.wait_for(lambda: text in process.output, text)


@each_form
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_is_logged_and_passed_on_and_the_event_in_hand_is_finished(form, number):
    setup = f"""
        passed_on = []
        signal.signal({number}, lambda *_: (passed_on.append(1), sys.exit(7)))
        def handler(_):
            print("started")
            while not passed_on:
                time.sleep(0.01)
        hooks = queued(handler)
        hooks.observe(lambda seen: print(seen.outcome))
    """
    with worker(setup, form) as process:
        wait_for_line(process, "started")
        process.popen.send_signal(number)
        assert process.popen.wait(30) == 7
        assert f"the worker got {number.name}" in process.output
        assert process.output.endswith("handled\n")


@each_form
def test_signals_false_leaves_them_alone(form):
    with worker('hooks = queued(lambda _: print("started"))', form, "signals=False") as process:
        wait_for_line(process, "started")
        process.popen.terminate()
        assert process.popen.wait(30) == -signal.SIGTERM


@each_form
def test_a_hung_handler_is_reported_and_a_second_signal_ends_it(form):
    # It is stuck in C, where Python cannot run a signal's handler.
    setup = """
        lock, mutex = ctypes.CDLL(None).pthread_mutex_lock, ctypes.create_string_buffer(64)
        hooks = queued(lambda _: lock(mutex) + lock(mutex), lease=1)
    """
    with worker(setup, form) as process:
        wait_for_line(process, "still running at the end of its 1 s lease")
        process.popen.send_signal(signal.SIGINT)
        if form != "one slot":
            wait_for_line(process, "the worker got SIGINT")
        process.popen.send_signal(signal.SIGTERM)
        assert process.popen.wait(30) < 0


def test_a_hung_thread_holds_up_only_its_own_slot():
    setup = """
        hooks = queued(once(lambda _: threading.Event().wait()), count=5)
        hooks.observe(lambda seen: print(seen.outcome))
    """
    with worker(setup, "threads") as process:
        process.wait_for(lambda: process.output.count("handled") == 4, "the other events")
        assert process.popen.poll() is None


def test_asyncio_goes_on_without_a_hung_handler():
    setup = "hooks = queued(once(lambda _: asyncio.Event().wait()), count=3, lease=1)"
    with worker(setup, "asyncio", "until_idle=True") as process:
        assert process.popen.wait(30) == 0
        assert "still running at the end of its 1 s lease" in process.output
        assert "handled=2" in process.output


@each_form
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_handler_can_terminate_its_multiprocessing_child(form, method):
    setup = f"""
        def handler(_):
            child = multiprocessing.get_context("{method}").Process(target=time.sleep, args=[60])
            child.start()
            time.sleep(0.1)
            child.terminate()
            child.join()
            print("child", child.exitcode)
        hooks = queued(handler, count=2)
    """
    with worker(setup, form, "until_idle=True") as process:
        assert process.popen.wait(30) == 0
        assert process.output.count("child -15") == 2
        assert "handled=2" in process.output


@pytest.mark.parametrize(
    "patch",
    [
        "import gevent.monkey; gevent.monkey.patch_all(); from gevent import Timeout",
        "import eventlet; eventlet.monkey_patch(); from eventlet import Timeout",
    ],
    ids=["gevent", "eventlet"],
)
def test_a_greenlet_that_times_out_in_a_store_call_leaves_nothing_held(patch):
    program = f"""if True:
        {patch}
        from samples import delivery, receiver
        hooks, sample = receiver(id), delivery()
        try:
            with Timeout(0):
                hooks.handle(*sample)
        except Timeout:
            print(hooks.handle(*sample).outcome)
    """
    with Process([sys.executable, "-c", program], cwd=Path(__file__).parent) as process:
        assert process.popen.wait(30) == 0
        assert process.output.endswith("handled\n")

"""Calls the user's functions and the store, from plain and from asynchronous code."""

import asyncio
import contextvars
import functools
import importlib
import inspect
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fiscalhook._frameworks import Framework
from fiscalhook._native import config_error

_T = TypeVar("_T")

# Threads start only as they are needed. Past this many, a call waits for one, and the core counts
# that wait against a store call's deadline.
_MAX_THREADS = 256


class NotAwaitedError(Exception):
    """A function gave an awaitable to plain code, so its work was not done."""


def async_refused() -> Exception:
    return config_error(
        "an async function needs handle_async, work_async or fiscalhook.asgi: "
        "the synchronous forms cannot await it"
    )


def call(function: Callable[[_T], object], argument: _T) -> object:
    result = function(argument)
    if inspect.isawaitable(result):
        if inspect.iscoroutine(result):
            result.close()
        raise NotAwaitedError(async_refused())
    return result


async def call_async(
    function: Callable[[_T], object], argument: _T, framework: Framework
) -> object:
    def on_thread() -> object:
        with framework.around():
            return function(argument)

    result: object
    if inspect.iscoroutinefunction(function):
        result = function(argument)
    else:
        result = await off_loop(on_thread, pool="handler")
    if not inspect.isawaitable(result):
        return result
    async with framework.around_async():
        return await result


def off_hub(work: Callable[[], None]) -> None:
    """Runs blocking work. Under gevent or eventlet it needs a thread, or every greenlet waits."""
    gevent, eventlet = sys.modules.get("gevent.monkey"), sys.modules.get("eventlet.patcher")
    if gevent and gevent.is_module_patched("socket"):
        wait = sys.modules["gevent"].get_hub().threadpool.spawn(work).get
    elif eventlet and eventlet.is_monkey_patched("socket"):
        execute = importlib.import_module("eventlet.tpool").execute
        wait = sys.modules["eventlet"].spawn(execute, work).wait
    else:
        return work()
    try:
        wait()
    except BaseException:
        # A timeout or a kill waits for the thread, as a cancellation does in `off_loop`.
        wait()
        raise


async def off_loop(work: Callable[[], _T], *, pool: str = "store") -> _T:
    """Runs blocking work on a thread.

    A thread cannot be interrupted, so a cancellation waits for it. Otherwise a claim could be
    released under a running handler, or be taken and never released.
    """
    loop, done = asyncio.get_running_loop(), asyncio.Event()
    future = _executor(pool, os.getpid()).submit(contextvars.copy_context().run, work)
    # Not `wrap_future`, which never wakes if the work raises StopIteration.
    future.add_done_callback(lambda _: loop.call_soon_threadsafe(done.set))
    cancellation = None
    while not done.is_set():
        try:
            await done.wait()
        except asyncio.CancelledError as error:
            cancellation = error
    if cancellation is None:
        return future.result()
    raise cancellation


@functools.cache
def _executor(pool: str, _process: int) -> ThreadPoolExecutor:
    """One for each pool, so that slow handlers never starve the store; a fork gets its own."""
    return ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix=f"fiscalhook-{pool}")

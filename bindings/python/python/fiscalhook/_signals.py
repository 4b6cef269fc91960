"""Stops workers on SIGTERM and SIGINT, and tells whoever was listening before them."""

import functools
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import FrameType

from fiscalhook._native import SecondSignal, signal_line
from fiscalhook._reports import log

_SIGNALS = [signal.SIGTERM, signal.SIGINT]
if sys.platform == "win32":
    # Ctrl-Break, the only one that a supervisor there can send to a single process group.
    _SIGNALS.append(signal.SIGBREAK)


@dataclass(eq=False)
class Signalled:
    """A plain flag: an `Event` takes a lock, which a signal handler must not."""

    received: bool = False
    # What an earlier handler raised, such as `SystemExit`. It waits until the worker has finished.
    raised: BaseException | None = None


# Async workers share the main thread, and one signal must stop them all.
_workers: set[Signalled] = set()
_installed = ExitStack()


@contextmanager
def stop_on_signals(wanted: bool) -> Iterator[Signalled]:
    signalled = Signalled()
    # By name, because eventlet leaves two objects for the main thread.
    if not wanted or threading.current_thread().name != threading.main_thread().name:
        yield signalled
        return
    _workers.add(signalled)
    if len(_workers) == 1:
        for number in _SIGNALS:
            _installed.enter_context(_handling(number))
        _installed.callback(SecondSignal().disarm)
    try:
        yield signalled
    finally:
        _workers.remove(signalled)
        if not _workers:
            _installed.close()
    if signalled.raised:
        raise signalled.raised


@contextmanager
def _handling(number: signal.Signals) -> Iterator[None]:
    earlier = signal.getsignal(number) or signal.SIG_DFL

    def handle(_: int, frame: FrameType | None) -> None:
        for worker in _workers:
            worker.received = True
        log(*signal_line(number.name))
        try:
            if callable(earlier) and not _only_interrupts(earlier):
                earlier(number, frame)
        except BaseException as error:
            for worker in _workers:
                worker.raised = error

    signal.signal(number, handle)
    try:
        yield
    finally:
        if signal.getsignal(number) is handle:
            signal.signal(number, earlier)


def _only_interrupts(handler: object) -> bool:
    """Python's and `asyncio.run`'s own handlers of SIGINT would cut the events in hand short."""
    if isinstance(handler, functools.partial):
        return handler.func.__module__ == "asyncio.runners"
    return handler is signal.default_int_handler

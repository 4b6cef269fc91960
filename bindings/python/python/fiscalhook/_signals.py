"""Stops workers on SIGTERM and SIGINT, between two events."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class Stop:
    """A plain flag: an `Event` takes a lock, which a signal handler must not."""

    requested: bool = False


# Async workers share the main thread, and one signal must stop them all.
_workers: set[Stop] = set()
_earlier_handlers = ExitStack()


@contextmanager
def stop_on_signals() -> Iterator[Stop]:
    stop = Stop()
    if threading.current_thread() is not threading.main_thread():
        yield stop
        return
    _workers.add(stop)
    if len(_workers) == 1:
        for number in (signal.SIGTERM, signal.SIGINT):
            earlier = signal.signal(number, _request_stop) or signal.SIG_DFL
            _earlier_handlers.callback(signal.signal, number, earlier)
    try:
        yield stop
    finally:
        _workers.remove(stop)
        if not _workers:
            _earlier_handlers.close()


def _request_stop(*_: object) -> None:
    for stop in _workers:
        stop.requested = True

"""Does the steps of the core's worker. Its slots are threads, or asyncio tasks."""

import asyncio
import contextlib
import contextvars
import queue
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

from fiscalhook._calls import off_hub, off_loop
from fiscalhook._frameworks import of_process
from fiscalhook._host import Functions, Host
from fiscalhook._native import Task, Worker
from fiscalhook._reports import pass_on


class Stop(Protocol):
    """A `threading.Event` or an `asyncio.Event`."""

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class Summary:
    """What a run of a worker did."""

    __module__ = "fiscalhook"

    handled: int
    """Events whose handlers returned, stale ones included."""
    failed: int
    """Attempts in which a handler failed. Being put off is no failure."""
    dead: int
    """Events that became dead."""


# asyncio keeps no task alive by itself, and one that outlasts its lease may outlast its worker.
_tasks: set[asyncio.Task[None]] = set()


@dataclass(repr=False)
class Loop:
    """An exception that is no handler's failure gives back the events in hand, and is raised."""

    worker: Worker
    receivers: Sequence[Functions]
    should_stop: Callable[[], bool]

    def run_here(self) -> Summary:
        """One slot, on the calling thread, where handlers may keep a connection or a context."""
        self.worker.watch()
        try:
            return self._steps(Host.run, queue.SimpleQueue())
        except BaseException as error:
            self._give_back(error)
            raise
        finally:
            self.worker.unwatch()

    def run_on_threads(self, count: int) -> Summary:
        ended: queue.SimpleQueue[Future[None]] = queue.SimpleQueue()

        def start(attempt: Host[None]) -> None:
            threads.submit(contextvars.copy_context().run, attempt.run).add_done_callback(ended.put)

        try:
            with ThreadPoolExecutor(count, thread_name_prefix="fiscalhook-worker") as threads:
                summary = self._steps(start, ended)
            _raise_from(ended)
        except BaseException as error:
            self._give_back(error)
            raise
        return summary

    async def run_async(self) -> Summary:
        running: set[asyncio.Task[None]] = set()
        try:
            return await self._steps_async(running)
        except BaseException as error:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
            self.worker.abandon(error)
            with contextlib.suppress(Exception):
                await self._steps_async(set())
            raise

    def _attempt(self, number: int, task: Task) -> Host[None]:
        functions = self.receivers[number]
        return Host(task, functions, framework=functions.framework or of_process())

    def _give_back(self, error: BaseException) -> None:
        self.worker.abandon(error)
        # A worker that ended in an error of its own would only raise it again.
        with contextlib.suppress(Exception):
            self._steps(Host.run, queue.SimpleQueue())

    def _steps(
        self, start: Callable[[Host[None]], None], ended: queue.SimpleQueue[Future[None]]
    ) -> Summary:
        while True:
            _raise_from(ended)
            match self.worker.next(self.should_stop()):
                case "run", (number, task):
                    start(self._attempt(number, task))
                case "store", _:
                    off_hub(self.worker.call_store)
                case "wait", seconds:
                    with contextlib.suppress(queue.Empty):
                        ended.get(timeout=seconds).result()
                case "report", (number, report):
                    pass_on(report, self.receivers[number].observers)
                case _, counts:
                    return Summary(*counts)

    async def _steps_async(self, running: set[asyncio.Task[None]]) -> Summary:
        while True:
            for ended in [task for task in running if task.done()]:
                running.remove(ended)
                ended.result()
            match self.worker.next(self.should_stop()):
                case "run", (number, task):
                    started = asyncio.create_task(self._attempt(number, task).run_async())
                    running.add(started)
                    _tasks.add(started)
                    started.add_done_callback(_tasks.remove)
                case "store", _:
                    await off_loop(self.worker.call_store)
                case "wait", seconds if running:
                    await asyncio.wait(running, timeout=seconds, return_when="FIRST_COMPLETED")
                case "wait", seconds:
                    await asyncio.sleep(seconds)
                case "report", (number, report):
                    pass_on(report, self.receivers[number].observers)
                case _, counts:
                    return Summary(*counts)


def _raise_from(ended: queue.SimpleQueue[Future[None]]) -> None:
    """Raises what a thread could not take for a handler's failure, such as `SystemExit`."""
    while not ended.empty():
        ended.get().result()

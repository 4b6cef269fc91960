"""`Receiver`. The core decides every outcome, and this calls the handlers."""

from __future__ import annotations

import asyncio
import functools
import inspect
import time
from collections.abc import Awaitable, Callable
from os import PathLike
from typing import TYPE_CHECKING, TypeVar

from fiscalhook._calls import NotAwaitedError, async_refused, call, call_async, off_loop
from fiscalhook._native import Engine, Event, Job, Reply, not_a_handler
from fiscalhook._signals import Stop, stop_on_signals
from fiscalhook._trace import trace

if TYPE_CHECKING:
    from fiscalhook._native import _Body, _Headers, _Secrets

_Handler = TypeVar("_Handler", bound=Callable[[Event], object])


class Receiver:
    """Runs your handlers on each authentic event: at least once, and one event of a note at a time.

    `secrets` is one secret, a list during a rotation, or a function of the account.
    `store` is the path of a SQLite file, ":memory:", or a postgres://, redis:// or rediss:// URL.
    `environment` is "production", "homologation" or "any". Both are required.
    With `deferred`, a request only commits its event, and `work` runs the handlers.
    The other options are those of `Verifier`, `Dedup` and `Inbox`.
    """

    __module__ = "fiscalhook"

    def __init__(
        self,
        provider: str,
        secrets: _Secrets | Callable[[str], _Secrets | Awaitable[_Secrets]],
        *,
        store: str | PathLike[str] | None = None,
        environment: str | None = None,
        deferred: bool = False,
        tolerance: float | None = None,
        max_body: int | None = None,
        namespace: str | None = None,
        lease: float | None = None,
        retention: float | None = None,
        max_attempts: int | None = None,
    ) -> None:
        options = tolerance, max_body, namespace, lease, retention, max_attempts
        self._engine = Engine(provider, secrets, store, environment, deferred, *options)
        self._lookup = secrets if callable(secrets) else None
        self._deferred = deferred
        self._handlers: list[Callable[[Event], object]] = []

    def on(self, name: str, include_stale: bool = False) -> Callable[[_Handler], _Handler]:
        """Decorates a handler for a kind, one of the provider's types, or "*"."""
        self._engine.check_name(name)

        def register(handler: _Handler) -> _Handler:
            # Calling a generator function runs none of it, yet the event would be marked done.
            yields = inspect.isgeneratorfunction(handler) or inspect.isasyncgenfunction(handler)
            if yields or not callable(handler):
                raise not_a_handler()
            self._engine.on(name, include_stale)
            self._handlers.append(handler)
            return handler

        return register

    def handle(
        self,
        body: _Body,
        headers: _Headers,
        *,
        account: str | None = None,
        now: float | None = None,
    ) -> Reply:
        """Takes a request's raw body and its headers, and returns the response to give."""
        if not self._deferred:
            self._refuse_async_handlers()
        try:
            found = call(self._lookup, account) if self._lookup and account else None
        except NotAwaitedError:
            raise async_refused() from None
        except Exception as error:
            return self._lookup_failed(error)
        event = self._admit(body, headers, account, found, now)
        step = self._engine.begin(event) if isinstance(event, Event) else event
        return (self._run(step) or _finish(step, None)) if isinstance(step, Job) else step

    async def handle_async(
        self,
        body: _Body,
        headers: _Headers,
        *,
        account: str | None = None,
        now: float | None = None,
    ) -> Reply:
        """`handle` for asyncio. It awaits async handlers, and runs plain ones on a thread."""
        try:
            found = await call_async(self._lookup, account) if self._lookup and account else None
        except Exception as error:
            return self._lookup_failed(error)
        event = self._admit(body, headers, account, found, now)
        if isinstance(event, Reply):
            return event
        step = await off_loop(lambda: self._engine.begin(event), undo=_abandon)
        if isinstance(step, Reply):
            return step
        return await self._run_async(step) or await off_loop(lambda: _finish(step, None))

    def work(self, *, until_idle: bool = False) -> None:
        """Handles deferred events, for good or until none is due.

        On the main thread, SIGTERM and SIGINT make it finish the event in hand and return.
        """
        self._refuse_async_handlers()
        with stop_on_signals() as stop:
            while not stop.requested and (turn := self._engine.turn(until_idle)) is not None:
                if isinstance(turn, Job):
                    self._work_from(turn, stop)
                else:
                    time.sleep(turn)

    async def work_async(self, *, until_idle: bool = False) -> None:
        """`work` for asyncio. It awaits async handlers, and runs plain ones on a thread."""
        with stop_on_signals() as stop:
            while not stop.requested:
                turn = await off_loop(lambda: self._engine.turn(until_idle), undo=_abandon)
                if turn is None:
                    return
                if isinstance(turn, Job):
                    await self._work_from_async(turn, stop)
                else:
                    await asyncio.sleep(turn)

    def __repr__(self) -> str:
        return f"<fiscalhook.Receiver for {self._engine.provider}>"

    def _admit(
        self, body: _Body, headers: _Headers, account: str | None, found: object, now: float | None
    ) -> Event | Reply:
        if account is not None:
            self._engine.check_accounts(True)
        return self._engine.admit(body, headers, account, found, now)

    def _lookup_failed(self, error: Exception) -> Reply:
        return self._engine.lookup_failed(error, trace(error))

    def _refuse_async_handlers(self) -> None:
        """Refuses before anything is claimed, so that the mistake costs no event an attempt."""
        if any(map(inspect.iscoroutinefunction, self._handlers)):
            raise async_refused()

    def _work_from(self, job: Job | None, stop: Stop) -> None:
        while job and self._run(job) is None:
            job = self._engine.follow(job, not stop.requested)

    async def _work_from_async(self, job: Job | None, stop: Stop) -> None:
        while job and await self._run_async(job) is None:
            follow = functools.partial(self._engine.follow, job, not stop.requested)
            job = await off_loop(follow, undo=_abandon)

    def _run(self, job: Job) -> Reply | None:
        """Calls the handlers. If one fails, this finishes the job and gives its reply."""
        event = job.event
        try:
            for route in job.handlers:
                call(self._handlers[route], event)
        except NotAwaitedError:
            refusal = async_refused()
            _finish(job, refusal)
            raise refusal from None
        except BaseException as error:
            reply = _finish(job, error)
            if isinstance(error, Exception):
                return reply
            raise
        return None

    async def _run_async(self, job: Job) -> Reply | None:
        event, failure = job.event, None
        try:
            for route in job.handlers:
                await call_async(self._handlers[route], event)
        except BaseException as error:
            failure = error
        if failure is None:
            return None
        reply = await off_loop(lambda: _finish(job, failure))
        if isinstance(failure, Exception):
            return reply
        raise failure


def _finish(job: Job, error: BaseException | None) -> Reply:
    return job.finish(error, trace(error))


def _abandon(step: object) -> None:
    """Gives back an event that was claimed just as its task was cancelled."""
    if isinstance(step, Job):
        _finish(step, asyncio.CancelledError())

"""`Receiver`. It keeps the user's functions, and the core decides when they are called."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, TypeVar

from fiscalhook._calls import async_refused
from fiscalhook._host import Call, Functions, Host
from fiscalhook._native import (
    Engine,
    Event,
    Reply,
    Task,
    Worker,
    config_error,
    not_a_handler,
    not_receivers,
)
from fiscalhook._reports import Observation
from fiscalhook._signals import stop_on_signals
from fiscalhook._worker import Loop, Stop, Summary

if TYPE_CHECKING:
    from fiscalhook._native import _Body, _Headers, _Secrets

_Handler = TypeVar("_Handler", bound=Callable[[Event], object])
_Observer = TypeVar("_Observer", bound=Callable[[Observation], object])


class Receiver:
    """Runs your handlers on each authentic event: at least once, and one event of a note at a time.

    `secrets` is one secret, a list during a rotation, or a function of the account.
    `store` is the path of a SQLite file, ":memory:", or the URL of PostgreSQL, MySQL or Redis.
    `environment` is "production", "homologation" or "any", or a function of the account.
    Both are required.
    With `once_per_state`, a second event of a note's settled state is a duplicate whatever its id.
    That is the default, except for EmissorNFe and emitza.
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
        environment: str | Callable[[str], str | Awaitable[str]] | None = None,
        deferred: bool = False,
        tolerance: float | None = None,
        max_body: int | None = None,
        namespace: str | None = None,
        lease: float | None = None,
        retention: float | None = None,
        max_attempts: int | None = None,
        header: str | None = None,
        once_per_state: bool | None = None,
    ) -> None:
        options = tolerance, max_body, namespace, lease, retention, max_attempts
        self._engine = Engine(
            provider, secrets, store, environment, deferred, *options, header, once_per_state
        )
        given = {"secrets": secrets, "environment": environment}
        self._functions = Functions({step: it for step, it in given.items() if callable(it)})
        self._deferred = deferred

    def on(self, name: str, include_stale: bool = False) -> Callable[[_Handler], _Handler]:
        """Decorates a handler for a kind, one of the provider's types, or "*"."""
        self._engine.check_name(name)

        def register(handler: _Handler) -> _Handler:
            # Calling a generator function runs none of it, yet the event would be marked done.
            yields = inspect.isgeneratorfunction(handler) or inspect.isasyncgenfunction(handler)
            if yields or not callable(handler):
                raise not_a_handler()
            self._engine.on(name, include_stale)
            self._functions.handlers.append(handler)
            return handler

        return register

    def observe(self, observer: _Observer) -> _Observer:
        """Decorates a function that is told how each delivery and each attempt ended.

        It should be quick. If it raises, that is logged and changes nothing.
        """
        if not callable(observer) or inspect.iscoroutinefunction(observer):
            raise config_error("an observer must be a plain function, since it is not awaited")
        self._functions.observers.append(observer)
        return observer

    def handle(
        self,
        body: _Body,
        headers: _Headers,
        *,
        account: str | None = None,
        now: float | None = None,
    ) -> Reply:
        """Takes a request's raw body and its headers, and returns the response to give."""
        return self._answer(self._delivery(body, headers, account=account, now=now))

    async def handle_async(
        self,
        body: _Body,
        headers: _Headers,
        *,
        account: str | None = None,
        now: float | None = None,
    ) -> Reply:
        """`handle` for asyncio. It awaits async handlers, and runs plain ones on a thread."""
        return await self._delivery(body, headers, account=account, now=now).run_async()

    def reconcile(self, note: _Body, kind: str | None = None, account: str | None = None) -> Reply:
        """Takes a note that you fetched from the provider's API, and handles it if it is news.

        Nothing authenticates the note, so it must not come from a request. `kind` is for a note
        whose status is absent or unknown.
        """
        return self._answer(Host(self._engine.query(note, kind, account), self._functions))

    async def reconcile_async(
        self, note: _Body, kind: str | None = None, account: str | None = None
    ) -> Reply:
        """`reconcile` for asyncio."""
        task = self._engine.query(note, kind, account)
        return await Host[Reply](task, self._functions).run_async()

    def work(
        self,
        *,
        until_idle: bool = False,
        concurrency: int = 1,
        max_seconds: float | None = None,
        stop: Stop | None = None,
        signals: bool = True,
    ) -> Summary:
        """`fiscalhook.work` on this receiver alone."""
        return work(
            [self],
            until_idle=until_idle,
            concurrency=concurrency,
            max_seconds=max_seconds,
            stop=stop,
            signals=signals,
        )

    async def work_async(
        self,
        *,
        until_idle: bool = False,
        concurrency: int = 1,
        max_seconds: float | None = None,
        stop: Stop | None = None,
        signals: bool = True,
    ) -> Summary:
        """`fiscalhook.work_async` on this receiver alone."""
        return await work_async(
            [self],
            until_idle=until_idle,
            concurrency=concurrency,
            max_seconds=max_seconds,
            stop=stop,
            signals=signals,
        )

    def advance_clock(self, seconds: float) -> None:
        """Moves a ":memory:" store's clock forward, so that a test need not sleep."""
        self._engine.advance_clock(seconds)

    def __repr__(self) -> str:
        return f"<fiscalhook.Receiver for {self._engine.provider}>"

    def _delivery(
        self,
        body: _Body,
        headers: _Headers,
        *,
        account: str | None = None,
        find_account: Call | None = None,
        now: float | None = None,
    ) -> Host[Reply]:
        task = self._engine.delivery(body, headers, account, find_account is not None, now)
        return Host(task, self._functions, find_account)

    def _refuse_size(self, size: float) -> Reply | None:
        """The reply to a body of this size, if that is too large."""
        task = self._engine.refuse_size(size)
        return self._refuse(task) if task else None

    def _refuse_consumed(self) -> Reply:
        return self._refuse(self._engine.refuse_consumed())

    def _refuse(self, task: Task) -> Reply:
        return Host[Reply](task, self._functions).run()

    def _answer(self, delivery: Host[Reply]) -> Reply:
        if not self._deferred:
            self._refuse_async_handlers()
        return delivery.run()

    def _refuse_async_handlers(self) -> None:
        """Refuses before anything is claimed, so that the mistake costs no event an attempt."""
        if any(map(inspect.iscoroutinefunction, self._functions.handlers)):
            raise async_refused()


def work(
    receivers: Iterable[Receiver],
    *,
    until_idle: bool = False,
    concurrency: int = 1,
    max_seconds: float | None = None,
    stop: Stop | None = None,
    signals: bool = True,
) -> Summary:
    """Handles the receivers' deferred events, `concurrency` at a time on as many threads.

    It stops when none is due if `until_idle`, after `max_seconds`, or once the event `stop` is set.
    On the main thread SIGTERM and SIGINT stop it too, unless `signals` is false. It then finishes
    the events in hand, and returns what it did.
    """
    listed = _listed(receivers)
    for receiver in listed:
        receiver._refuse_async_handlers()
    worker = Worker([it._engine for it in listed], concurrency, max_seconds, until_idle, False)
    with _loop(worker, listed, stop, signals) as loop:
        return loop.run_here() if concurrency == 1 else loop.run_on_threads(int(concurrency))


async def work_async(
    receivers: Iterable[Receiver],
    *,
    until_idle: bool = False,
    concurrency: int = 1,
    max_seconds: float | None = None,
    stop: Stop | None = None,
    signals: bool = True,
) -> Summary:
    """`work` for asyncio. It awaits async handlers, and runs plain ones on a thread."""
    listed = _listed(receivers)
    worker = Worker([it._engine for it in listed], concurrency, max_seconds, until_idle, True)
    with _loop(worker, listed, stop, signals) as loop:
        return await loop.run_async()


def _listed(receivers: object) -> list[Receiver]:
    if not isinstance(receivers, Iterable):
        raise not_receivers()
    listed = list(receivers)
    if not all(isinstance(receiver, Receiver) for receiver in listed):
        raise not_receivers()
    return listed


@contextmanager
def _loop(
    worker: Worker, receivers: list[Receiver], stop: Stop | None, signals: bool
) -> Iterator[Loop]:
    if stop is not None and not hasattr(stop, "is_set"):
        raise config_error("stop must be a threading.Event or an asyncio.Event")
    if not isinstance(signals, bool):
        raise config_error("signals must be True or False")
    with stop_on_signals(signals) as signalled:
        functions = [receiver._functions for receiver in receivers]
        yield Loop(worker, functions, lambda: signalled.received or bool(stop and stop.is_set()))

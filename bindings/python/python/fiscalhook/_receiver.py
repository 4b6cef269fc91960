"""`Receiver`. It keeps the user's functions, and the core decides when they are called."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from os import PathLike
from typing import TYPE_CHECKING, TypeVar

from fiscalhook._calls import async_refused
from fiscalhook._host import Call, Host
from fiscalhook._native import Engine, Event, Reply, not_a_handler
from fiscalhook._signals import Stop, stop_on_signals

if TYPE_CHECKING:
    from fiscalhook._native import _Body, _Headers, _Secrets

_Handler = TypeVar("_Handler", bound=Callable[[Event], object])


class Receiver:
    """Runs your handlers on each authentic event: at least once, and one event of a note at a time.

    `secrets` is one secret, a list during a rotation, or a function of the account.
    `store` is the path of a SQLite file, ":memory:", or a postgres://, redis:// or rediss:// URL.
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
        self._lookups = {step: value for step, value in given.items() if callable(value)}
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

    def work(self, *, until_idle: bool = False) -> None:
        """Handles deferred events, for good or until none is due.

        On the main thread, SIGTERM and SIGINT make it finish the event in hand and return.
        """
        self._refuse_async_handlers()
        with stop_on_signals() as stop:
            self._worker(until_idle, stop).run()

    async def work_async(self, *, until_idle: bool = False) -> None:
        """`work` for asyncio. It awaits async handlers, and runs plain ones on a thread."""
        with stop_on_signals() as stop:
            await self._worker(until_idle, stop).run_async()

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
        return Host(task, self._handlers, self._lookups, find_account)

    def _worker(self, until_idle: bool, stop: Stop) -> Host[None]:
        return Host(self._engine.worker(until_idle), self._handlers, self._lookups, stop=stop)

    def _answer(self, delivery: Host[Reply]) -> Reply:
        if not self._deferred:
            self._refuse_async_handlers()
        return delivery.run()

    def _refuse_async_handlers(self) -> None:
        """Refuses before anything is claimed, so that the mistake costs no event an attempt."""
        if any(map(inspect.iscoroutinefunction, self._handlers)):
            raise async_refused()

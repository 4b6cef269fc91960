"""The adapter for Starlette, FastAPI and any other ASGI framework on asyncio."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from fiscalhook import _adapter
from fiscalhook._native import Reply, config_error
from fiscalhook._receiver import Receiver
from fiscalhook._reports import log

__all__ = ["app"]

_Scope: TypeAlias = MutableMapping[str, Any]
_Receive: TypeAlias = Callable[[], Awaitable[MutableMapping[str, Any]]]
_Send: TypeAlias = Callable[[MutableMapping[str, Any]], Awaitable[None]]
_Account: TypeAlias = Callable[[_Scope], str | Awaitable[str | None] | None]

# How long a part of the body may take. By then the platform has given up.
_PATIENCE_SECONDS = 10
# In ASGI the two look alike. Anyone can be a slow client, so this is only a warning.
_NO_BODY = (
    "a request's body never arrived: its client stalled or left, or a middleware read the body "
    "and did not pass it on"
)


def app(
    hooks: Receiver, account: _Account | None = None
) -> Callable[[_Scope, _Receive, _Send], Awaitable[None]]:
    """An ASGI app that takes deliveries by POST, for `add_route` or `Route`.

    `account` gives the account from a request's scope, where `path_params` are. It may be async.
    """
    _adapter.check(hooks, account)
    return _App(hooks, account)


class _CutShortError(Exception):
    """The body did not come to its end."""


@dataclass(frozen=True)
class _App:
    """Not a function, which Starlette would call with a `Request`."""

    hooks: Receiver
    account: _Account | None

    async def __call__(self, scope: _Scope, receive: _Receive, send: _Send) -> None:
        if scope["type"] != "http":
            raise config_error("fiscalhook.asgi serves only HTTP requests")
        if scope["method"] != "POST":
            return await _respond(send, 405, {"Allow": "POST"}, b"")
        try:
            body = await self._read(scope, receive)
        except _CutShortError:
            return await _respond(send, 408, {}, b"")
        reply = body if isinstance(body, Reply) else await self._handle(scope, body)
        await _respond(send, reply.status, reply.headers, reply.body)

    async def _read(self, scope: _Scope, receive: _Receive) -> bytes | Reply:
        headers = {
            name.decode("latin-1"): text.decode("latin-1") for name, text in scope["headers"]
        }
        if refusal := self.hooks._refuse_size(_adapter.declared_size(headers)):
            return refusal
        body, more = bytearray(), True
        while more:
            try:
                message = await asyncio.wait_for(receive(), _PATIENCE_SECONDS)
            except asyncio.TimeoutError:
                message = {"type": "http.disconnect"}
            if message["type"] != "http.request":
                if not body:
                    log("warning", f"{_NO_BODY} [{self.hooks._engine.provider}]")
                raise _CutShortError
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if refusal := self.hooks._refuse_size(len(body)):
                return refusal
        if not body and _adapter.declared_size(headers):
            return self.hooks._refuse_consumed()
        return bytes(body)

    async def _handle(self, scope: _Scope, body: bytes) -> Reply:
        find_account = (self.account, scope) if self.account else None
        delivery = self.hooks._delivery(body, scope["headers"], find_account=find_account)
        return await delivery.run_async()


async def _respond(send: _Send, status: int, headers: Mapping[str, str], body: bytes) -> None:
    fields = {**headers, "Content-Length": str(len(body))}
    encoded = [(name.lower().encode(), value.encode()) for name, value in fields.items()]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body})

"""What the adapters share."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from fiscalhook._native import Reply, config_error
from fiscalhook._receiver import Receiver

_Request = TypeVar("_Request")

_CHUNK = 64 * 1024


def check(hooks: Receiver, account: object) -> None:
    """Refuses a wrong setup when the route is made, rather than at the first delivery."""
    if not isinstance(hooks, Receiver):
        raise config_error("hooks must be a Receiver")
    if account is not None and not callable(account):
        raise config_error("account must be a function of the request")
    hooks._engine.check_accounts(account is not None)


def declared_size(headers: Mapping[str, str]) -> float:
    length = headers.get("content-length", "")
    return float(length) if length.isdecimal() else 0


def is_chunked(headers: Mapping[str, str]) -> bool:
    return "chunked" in headers.get("transfer-encoding", "").lower()


def has_body(headers: Mapping[str, str]) -> bool:
    return declared_size(headers) > 0 or is_chunked(headers)


def read(
    hooks: Receiver, headers: Mapping[str, str], read_some: Callable[[int], bytes]
) -> bytes | Reply:
    """Reads a body, or refuses it as soon as it is known to be too large."""
    if refusal := hooks._refuse_size(declared_size(headers)):
        return refusal
    body = bytearray()
    while chunk := read_some(_CHUNK):
        body += chunk
        if refusal := hooks._refuse_size(len(body)):
            return refusal
    return bytes(body)


def chunk_reader(environ: Mapping[str, Any]) -> Callable[[int], bytes] | None:
    """Reads a chunked request, for which WSGI has no standard. None if the server has no way."""
    is_uwsgi = "uwsgi.version" in environ
    # nginx joins the chunks and gives uWSGI their length, but still passes on the header.
    is_joined = is_uwsgi and environ.get("CONTENT_LENGTH")
    if environ.get("wsgi.input_terminated") or "eventlet.input" in environ or is_joined:
        return cast("Callable[[int], bytes]", environ["wsgi.input"].read)
    if is_uwsgi:
        return lambda _: importlib.import_module("uwsgi").chunked_read()
    return None


def answer(
    hooks: Receiver,
    body: bytes | Reply,
    headers: Mapping[str, str],
    account: Callable[[_Request], object] | None,
    request: _Request,
) -> Reply:
    if isinstance(body, Reply):
        return body
    find_account = (account, request) if account else None
    return hooks._answer(hooks._delivery(body, headers, find_account=find_account))

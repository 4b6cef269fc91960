"""What the adapters share."""

from collections.abc import Callable, Mapping
from typing import TypeVar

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

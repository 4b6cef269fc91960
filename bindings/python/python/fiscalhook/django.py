"""The adapter for Django."""

from collections.abc import Callable

from django.db import connections, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.http.request import RawPostDataException
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from fiscalhook import _adapter
from fiscalhook._native import Reply
from fiscalhook._receiver import Receiver

__all__ = ["view"]


def view(
    hooks: Receiver, account: Callable[[HttpRequest], str | None] | None = None
) -> Callable[..., HttpResponse]:
    """A view that takes deliveries by POST. The signature stands in for a CSRF token and a login.

    `account` gives a request's account. The path's variables are in `request.resolver_match`.
    """
    _adapter.check(hooks, account)

    def receive(request: HttpRequest, /, *_: object, **__: object) -> HttpResponse:
        try:
            body = _read(hooks, request)
        except OSError:
            return HttpResponseBadRequest()  # The client left mid-body.
        reply = _adapter.answer(hooks, body, request.headers, account, request)
        return HttpResponse(reply.body, status=reply.status, headers=reply.headers)

    exempt: Callable[..., HttpResponse] = csrf_exempt(require_POST(receive))
    # What `login_not_required` does, which Django has only from 5.1.
    vars(exempt)["login_required"] = False
    # Under ATOMIC_REQUESTS a handler's writes would commit only after its event is marked done.
    for alias in connections:
        exempt = transaction.non_atomic_requests(alias)(exempt)
    return exempt


def _read(hooks: Receiver, request: HttpRequest) -> bytes | Reply:
    """Reads the stream, so the limit is `max_body` and not DATA_UPLOAD_MAX_MEMORY_SIZE."""
    headers = request.headers
    # Django takes a WSGI request with no length as empty, even if the server can tell its end.
    is_unsized = _adapter.is_chunked(headers) and not _adapter.declared_size(headers)
    if is_unsized and (read_chunk := _adapter.chunk_reader(request.META)):
        return _adapter.read(hooks, headers, read_chunk)
    body = _adapter.read(hooks, headers, request.read)
    if body == b"" and _adapter.has_body(headers):
        try:
            return request.body or hooks._refuse_consumed()
        except RawPostDataException:
            return hooks._refuse_consumed()
    return body

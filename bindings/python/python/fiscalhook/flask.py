"""The adapter for Flask."""

import itertools
from collections.abc import Callable
from typing import Any, cast

import flask

from fiscalhook import _adapter
from fiscalhook._frameworks import Framework
from fiscalhook._native import Reply
from fiscalhook._receiver import Receiver

__all__ = ["blueprint"]

# Flask refuses two blueprints of one name.
_numbers = itertools.count(1)


def blueprint(
    hooks: Receiver, path: str, account: Callable[[flask.Request], str | None] | None = None
) -> flask.Blueprint:
    """A blueprint that takes deliveries at `POST path`.

    `account` gives a request's account. The path's variables are in `request.view_args`.
    Once it is registered, the receiver's workers run handlers in that app's context.
    """
    _adapter.check(hooks, account)
    routes = flask.Blueprint(f"fiscalhook_{next(_numbers)}", __name__)

    @routes.record
    def give_workers_the_context(state: flask.blueprints.BlueprintSetupState) -> None:
        hooks._functions.framework = Framework(cast("flask.Flask", state.app).app_context)

    # This runs ahead of Flask-WTF's check, and finds it even if it is set up after the blueprint.
    @routes.url_value_preprocessor
    def exempt_from_csrf(*_: object) -> None:
        if exempt := getattr(flask.current_app.extensions.get("csrf"), "exempt", None):
            exempt(routes)

    @routes.post(path)
    def receive(**_: object) -> flask.Response:
        request: Any = flask.request
        reply = _adapter.answer(hooks, _read(hooks, request), request.headers, account, request)
        return flask.Response(reply.body, reply.status, reply.headers)

    return routes


def _read(hooks: Receiver, request: flask.Request) -> bytes | Reply:
    headers: Any = request.headers
    opened_before = "stream" in request.__dict__
    read_some: Callable[[int], bytes] = request.stream.read
    # Flask takes a chunked request as empty unless the server sets this, and some do not.
    if _adapter.is_chunked(headers) and "wsgi.input_terminated" not in request.environ:
        read_some = _adapter.chunk_reader(request.environ) or read_some
    try:
        body = _adapter.read(hooks, headers, read_some)
    except OSError:
        flask.abort(400)  # The client left mid-body.
    if body == b"" and opened_before and _adapter.has_body(headers):
        # `get_data` and `get_json` keep what they read. The form parser does not.
        return request.get_data() or hooks._refuse_consumed()
    return body

"""Each adapter in its real framework, behind a real server on loopback."""

import base64
import gzip
import http.client
import json
import socket
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import quote

import django.db
import django.urls
import fastapi
import flask
import pytest
import uvicorn
import werkzeug.serving
from django.core.handlers.wsgi import WSGIHandler
from django.test import override_settings
from samples import SECRET, delivery, receiver
from starlette.applications import Starlette
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request

import fiscalhook

ACCOUNTS = {
    "flask": lambda request: request.view_args["account"],
    "django": lambda request: request.resolver_match.kwargs["account"],
    "starlette": lambda scope: scope["path_params"]["account"],
    "fastapi": lambda scope: scope["path_params"]["account"],
}


@contextmanager
def running(serve, stop):
    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield
    finally:
        stop()
        thread.join()


@contextmanager
def wsgi_server(app):
    server = werkzeug.serving.make_server("127.0.0.1", 0, app)
    with running(lambda: server.serve_forever(0.01), server.shutdown):
        yield server.port


@contextmanager
def flask_server(hooks, account, ahead):
    app = flask.Flask(__name__)
    app.register_blueprint(fiscalhook.flask.blueprint(hooks, "/hooks/<account>", account))
    app.register_blueprint(fiscalhook.flask.blueprint(receiver(), "/other"))

    @app.before_request
    def read_ahead():
        if ahead:
            flask.request.get_json() if ahead == "keeps" else flask.request.stream.read()

    with wsgi_server(app) as port:
        yield port


@contextmanager
def django_server(hooks, account, ahead):
    class Urls:
        urlpatterns = (django.urls.path("hooks/<account>", fiscalhook.django.view(hooks, account)),)

    class Site(WSGIHandler):
        def get_response(self, request):
            if ahead:
                json.loads(request.body if ahead == "keeps" else request.read())
            return super().get_response(request)

    with override_settings(ROOT_URLCONF=Urls), wsgi_server(Site()) as port:
        yield port


@contextmanager
def asgi_server(app, hooks, account, ahead):
    async def keep(request, call_next):
        await request.json()
        return await call_next(request)

    async def consume(scope, receive, send):
        await Request(scope, receive).json()
        await app(scope, receive, send)

    app.add_route("/hooks/{account}", fiscalhook.asgi.app(hooks, account))
    if ahead == "keeps":
        app.add_middleware(BaseHTTPMiddleware, dispatch=keep)
    site = consume if ahead == "consumes" else app
    server = uvicorn.Server(uvicorn.Config(site, lifespan="off", log_config=None, ws="none"))
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        running(lambda: server.run([listener]), lambda: setattr(server, "should_exit", True)),
    ):
        yield listener.getsockname()[1]


SERVERS = {
    "flask": flask_server,
    "django": django_server,
    "starlette": lambda *arguments: asgi_server(Starlette(), *arguments),
    "fastapi": lambda *arguments: asgi_server(fastapi.FastAPI(), *arguments),
}


@pytest.fixture(params=SERVERS)
def framework(request):
    return request.param


@pytest.fixture
def serve(framework, django_site):
    """Serves a receiver. `ahead` is a middleware that "keeps" or "consumes" the body."""
    with ExitStack() as servers:
        yield lambda hooks, account=None, ahead=None: servers.enter_context(
            SERVERS[framework](hooks, account, ahead)
        )


def connect(port):
    return closing(http.client.HTTPConnection("127.0.0.1", port, timeout=20))


def answer(connection):
    with connection.getresponse() as response:
        assert response.headers["Content-Type"] == "application/json"
        return response.status, json.load(response)["outcome"]


def post(port, body, headers, account="a"):
    with connect(port) as connection:
        connection.request("POST", f"/hooks/{account}", body, headers)
        return answer(connection)


def test_the_raw_body_reaches_the_handler_whole_or_chunked(serve):
    seen = []
    port = serve(receiver(seen.append))
    body, headers = delivery(data={"mensagem": "ação\r\n" * 20_000})
    assert post(port, iter([body[:9], body[9:]]), headers) == (200, "handled")
    assert post(port, body, headers) == (200, "duplicate")
    assert post(port, body + b" ", headers) == (401, "signature_mismatch")
    assert post(port, b"", headers) == (401, "signature_mismatch")
    assert [event.body for event in seen] == [body]


def test_only_post_is_taken(serve):
    with connect(serve(receiver())) as connection:
        connection.request("GET", "/hooks/a")
        with connection.getresponse() as response:
            assert response.status == 405


def test_a_body_of_exactly_max_body_is_taken(serve):
    body, headers = delivery()
    assert post(serve(receiver(id, max_body=len(body))), body, headers) == (200, "handled")


@pytest.mark.parametrize(
    ("header", "start"),
    [
        ({"Content-Length": "101"}, b""),
        ({"Transfer-Encoding": "chunked"}, b"11000\r\n" + b"x" * 0x11000 + b"\r\n"),
    ],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_ends(serve, header, start):
    with connect(serve(receiver(max_body=100))) as connection:
        connection.request("POST", "/hooks/a", start or None, header)
        assert answer(connection) == (413, "body_too_large")


def test_a_parser_ahead_that_keeps_the_body_does_no_harm(serve):
    assert post(serve(receiver(id), ahead="keeps"), *delivery()) == (200, "handled")


@pytest.mark.parametrize("framework", ["flask", "django"])
def test_a_parser_ahead_that_consumes_the_body_is_named(serve, caplog):
    assert post(serve(receiver(id), ahead="consumes"), *delivery()) == (500, "body_not_raw")
    assert "ahead of any parser" in caplog.text


@pytest.mark.parametrize("framework", ["starlette"])
def test_an_asgi_body_that_never_comes_is_a_warning_with_both_causes(serve, caplog, monkeypatch):
    monkeypatch.setattr(fiscalhook.asgi, "_PATIENCE_SECONDS", 0.1)
    with connect(serve(receiver(id), ahead="consumes")) as connection:
        connection.request("POST", "/hooks/a", *delivery())
        with connection.getresponse() as response:
            assert response.status == 408
    [record] = caplog.records
    assert record.levelname == "WARNING"
    assert "client stalled or left, or a middleware read the body" in record.message


@pytest.mark.parametrize("framework", ["fastapi"])
def test_an_asgi_body_that_starts_late_is_handled(serve, caplog):
    body, headers = delivery()
    with connect(serve(receiver(id))) as connection:
        connection.request("POST", "/hooks/a", None, {**headers, "Content-Length": len(body)})
        time.sleep(2.2)
        connection.send(body)
        assert answer(connection) == (200, "handled")
    assert not caplog.records


def test_a_body_that_was_lost_or_encoded_is_not_blamed_on_the_secret(serve, caplog):
    port, (body, headers) = serve(receiver(id)), delivery()
    for sent, cause in [
        (b"", "the body is missing"),
        (iter([]), "the body is missing"),
        (base64.b64encode(body), "base64"),
        (gzip.compress(body), "compressed"),
        (quote(body), "as a form"),
    ]:
        caplog.clear()
        assert post(port, sent, headers)[0] == 401
        [line] = [record.message for record in caplog.records if record.name == "fiscalhook"]
        assert cause in line
        assert "secret" not in line


def test_a_client_that_leaves_mid_body_costs_nothing(serve, caplog):
    port, (body, headers) = serve(receiver(id)), delivery()
    with connect(port) as connection:
        declared = {**headers, "Content-Length": len(body)}
        connection.request("POST", "/hooks/a", body[:50], declared)
    assert post(port, body, headers) == (200, "handled")
    assert "ERROR" not in caplog.text


def test_the_account_comes_from_the_request(serve, framework):
    seen = []
    port = serve(receiver(seen.append, secrets={"a": SECRET}.get), ACCOUNTS[framework])
    assert post(port, *delivery(), account="a") == (200, "handled")
    assert post(port, *delivery(), account="b") == (401, "unknown_account")
    assert [event.account for event in seen] == ["a"]


def test_a_failing_account_function_is_answered(serve):
    port = serve(receiver(id, secrets=str), lambda _: 1 / 0)
    assert post(port, *delivery()) == (500, "handler_failed")


def test_accounts_and_secrets_must_agree_when_the_route_is_made(serve):
    with pytest.raises(fiscalhook.ConfigError, match="fixed secrets"):
        serve(receiver(), str)
    with pytest.raises(fiscalhook.ConfigError, match="which account"):
        serve(receiver(secrets=str))


@pytest.mark.parametrize("framework", ["django"])
def test_django_handlers_run_outside_atomic_requests(serve):
    atomic = []
    hooks = receiver(
        lambda _: atomic.extend(c.in_atomic_block for c in django.db.connections.all())
    )
    assert post(serve(hooks), *delivery()) == (200, "handled")
    assert atomic == [False, False]


@pytest.mark.parametrize("framework", ["fastapi"])
def test_asgi_awaits_handlers_secrets_and_accounts(serve):
    async def echo(value):
        return value

    seen = []
    hooks = receiver(lambda event: echo(seen.append(event)), secrets=lambda _: echo(SECRET))
    assert post(serve(hooks, lambda _: echo("shop")), *delivery()) == (200, "handled")
    assert [event.account for event in seen] == ["shop"]

"""The manual's routes for Flask, Django and FastAPI, on the servers that people run them on."""

import os
import shlex
import signal
import socket
import struct
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from deployments.python import ROUTE, serving
from support.deliveries import delivery, post, request
from support.deployments import assert_passes_check
from support.manual import code
from support.processes import free_port, is_listening, wait_until
from support.servers import new_database
from support.stores import table_locked, waiting

import fiscalhook

WSGI = {"flask": "flask_site:app", "django": "django.core.wsgi:get_wsgi_application()"}
each_wsgi = pytest.mark.parametrize("framework", WSGI)
each_green = pytest.mark.parametrize("library", ["gevent", "eventlet"])


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def store(tmp_path):
    return tmp_path / "hooks.db"


def uwsgi(framework, port, listener, *options):
    return [
        "uwsgi_python3", "--plugins=corerouter,http", "--master", "--processes=2",
        "--need-app", f"--module={WSGI[framework]}",
        f"--pythonpath={sysconfig.get_path('purelib')}", f"{listener}=127.0.0.1:{port}", *options,
    ]  # fmt: skip


def chunked(sent):
    return replace(sent, body=iter([sent.body[:9], sent.body[9:]]))


def assert_deployed(port):
    assert_passes_check(f"http://127.0.0.1:{port}{ROUTE}")
    assert post(port, ROUTE, chunked(delivery())) == (200, "handled")


@each_wsgi
@pytest.mark.parametrize(("listener", "words"), [("--http-socket", 2), ("--http", 3)])
def test_uwsgi(framework, listener, words, port, store):
    options = shlex.split(code("docs/python-frameworks.md", "sh", 1))[:words]
    with serving(uwsgi(framework, port, listener, *options), port, store):
        assert_deployed(port)


@each_wsgi
def test_uwsgi_takes_a_chunked_request_as_nginx_passes_it_on(framework, port, store):
    sent = delivery()
    variables = {
        "REQUEST_METHOD": "POST",
        "PATH_INFO": ROUTE,
        "SERVER_PROTOCOL": "HTTP/1.1",
        "HTTP_HOST": "127.0.0.1",
        "CONTENT_LENGTH": str(len(sent.body)),
        "HTTP_TRANSFER_ENCODING": "chunked",
        "HTTP_X_WEBHOOK_SIGNATURE": sent.headers["X-Webhook-Signature"],
    }
    texts = [text.encode() for pair in variables.items() for text in pair]
    packet = b"".join(struct.pack("<H", len(text)) + text for text in texts)
    with (
        serving(uwsgi(framework, port, "--socket"), port, store),
        socket.create_connection(("127.0.0.1", port), timeout=30) as proxy,
    ):
        proxy.sendall(struct.pack("<BHB", 0, len(packet), 0) + packet + sent.body)
        assert proxy.makefile("rb").read().endswith(b'{"outcome":"handled"}')


@pytest.mark.parametrize(("framework", "kind"), [("django", "sync"), ("flask", "gevent")])
def test_gunicorn(framework, kind, port, store):
    options = ["--workers=2", f"--worker-class={kind}", f"--bind=127.0.0.1:{port}"]
    command = [sys.executable, "-m", "gunicorn", *options, WSGI[framework]]
    with serving(command, port, store, HOME=store.parent):
        assert_deployed(port)


def uvicorn(app, port):
    return [sys.executable, "-m", "uvicorn", f"asgi_site:{app}", f"--port={port}"]


def test_uvicorn(port, store):
    with serving(uvicorn("no_worker", port), port, store, RELEASE=store.parent):
        assert_deployed(port)


@pytest.mark.parametrize("app", ["default", "manual"])
def test_sigterm_stops_uvicorn_and_its_worker_which_finishes_its_event(app, port, store):
    release = store.with_name("release")
    with serving(uvicorn(app, port), port, store, DEFERRED=1, RELEASE=release) as server:
        assert post(port, ROUTE, delivery(ref="P-1")) == (200, "queued")
        server.wait_for(lambda: "handling P-1" in server.output, "the handler")
        server.popen.terminate()
        server.wait_for(lambda: not is_listening(port), "the port to close")
        release.touch()
        # uvicorn ends by raising the signal again.
        assert server.popen.wait(30) == -signal.SIGTERM
        assert "Application shutdown complete" in server.output
        assert ("the worker got SIGTERM" in server.output) == (app == "default")
    assert fiscalhook.Inbox(store).counts()["done"] == 1


def green(library, *arguments):
    return [sys.executable, "-m", "green_site", library, *arguments]


@each_green
def test_greenlets_handle_two_events_of_one_note(library, port, store):
    with serving(green(library, "serve", port), port, store, HANDLER_SECONDS=0.2) as server:
        assert_deployed(port)
        with ThreadPoolExecutor() as pool:
            first = pool.submit(post, port, ROUTE, delivery("authorized", "P-1"))
            server.wait_for(lambda: "handling P-1" in server.output, "the handler")
            second = post(port, ROUTE, delivery("cancelled", "P-1"))
        assert [first.result(), second] == [(200, "handled")] * 2


@each_green
@pytest.mark.parametrize("concurrency", [1, 4])
def test_greenlets_go_on_while_a_request_and_a_worker_wait_for_the_store(
    library, concurrency, port
):
    store = new_database(os.environ["FISCALHOOK_TEST_POSTGRES"])
    command = green(library, "work", port, concurrency)
    with serving(command, port, store, DEFERRED=1) as server, ThreadPoolExecutor() as pool:
        assert post(port, ROUTE, delivery(ref="P-1")) == (200, "queued")
        server.wait_for(lambda: "handling P-1 in flask_site" in server.output, "the worker")
        with table_locked(store):
            blocked = pool.submit(post, port, ROUTE, delivery(ref="P-2"))
            wait_until(lambda: waiting(store) == 2, "both to wait for the lock")
            assert request(port, "GET", "/ping") == (200, b"pong")
        assert blocked.result() == (200, "queued")
        server.wait_for(lambda: "handling P-2" in server.output, "the worker")
        server.popen.terminate()
        assert server.popen.wait(30) == 0
        assert "handled=2" in server.output

"""The limits that all of the command's servers share."""

import contextlib
import resource
import socket
from concurrent.futures import ThreadPoolExecutor

from support.command import Platform
from support.deliveries import delivery, post
from support.relay import one_route
from support.sinks import sink


def connect(stack, port, sent=b""):
    client = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=60))
    client.sendall(sent)
    return client


def until_closed(client):
    with contextlib.suppress(ConnectionResetError), client.makefile("rb") as stream:
        return stream.read()
    return b""


def test_silent_connections_give_way_to_requests_and_are_all_closed(tmp_path):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with (
        sink() as receiver,
        Platform(tmp_path / "outbox.db", "--allow-loopback") as platform,
        contextlib.ExitStack() as stack,
    ):
        resource.prlimit(platform.popen.pid, resource.RLIMIT_NOFILE, (1024, 1024))
        silent = [connect(stack, platform.port) for _ in range(1030)]
        webhook = platform.register(receiver.url)
        platform.publish()
        platform.wait_for_total(webhook, "entregue", 1)
        assert {until_closed(client) for client in silent} == {b""}


def test_slow_idle_and_oversized_clients_are_cut_off(tmp_path):
    start = b"POST / HTTP/1.1\r\nHost: relay\r\n"
    with (
        sink() as app,
        one_route(tmp_path / "relay.db", app.url) as relay,
        contextlib.ExitStack() as stack,
    ):
        half_headers = connect(stack, relay.port, start)
        idle = connect(stack, relay.port, start + b"Content-Length: 0\r\n\r\n")
        long_headers = connect(stack, relay.port, start + b"X: " + b"x" * 70_000)
        large = start + b"Content-Length: 4000000\r\n\r\n{"
        half_bodies = [connect(stack, relay.port, large) for _ in range(40)]

        assert post(relay.port, "/", delivery()) == (200, "queued")
        clients = [half_headers, idle, long_headers, *half_bodies]
        with ThreadPoolExecutor(len(clients)) as pool:
            statuses = [answer[9:12] for answer in pool.map(until_closed, clients)]
    assert statuses[:2] + statuses[3:] == [b"", b"401", *[b"503"] * 40]
    assert statuses[2] in (b"431", b"")

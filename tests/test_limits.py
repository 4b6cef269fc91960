"""Each stated limit, just inside, just outside and far outside, under caps on memory and time."""

import contextlib
import json
import resource
import socket

import pytest
from support.command import TOKEN, Platform, fiscalhook
from support.deliveries import Delivery, post, signature
from support.examples import EXAMPLES, example

MIB = 1 << 20


def cap(megabytes, pid=0):
    resource.prlimit(pid, resource.RLIMIT_DATA, (megabytes * MIB,) * 2)
    resource.prlimit(pid, resource.RLIMIT_CPU, (60, 60))


def filled(template, size):
    return template.replace("*", "x" * (size - len(template) + 1))


def body_of(size):
    return filled('{"id":"1","evento":"nfe.autorizada","dados":{"x":"*"}}', size).encode()


def nested(levels):
    return b'{"id":"1","evento":"x","dados":%s%s}' % (b"[" * (levels - 1), b"]" * (levels - 1))


def request_with(body, header_size=None, more_headers=0):
    header = filled(signature(body) + ",x=*", header_size) if header_size else signature(body)
    head = f"POST / HTTP/1.1\r\nX-Webhook-Signature: {header}\r\n" + "A: b\r\n" * more_headers
    return head.encode() + b"\r\n" + body


def verify(path="-", input=b""):
    arguments = ["verify", "--provider", "emissornfe", path]
    done = fiscalhook(*arguments, input=input, preexec_fn=lambda: cap(128))
    return done.stdout[:1000] + done.stderr


@pytest.mark.parametrize(
    ("make", "limit", "far", "refusal"),
    [
        (lambda size: request_with(body_of(size)), 4 * MIB, 7 * MIB, "body_too_large"),
        (lambda size: request_with(body_of(100), size), 4096, 7 * MIB, "malformed_signature"),
        (lambda levels: request_with(nested(levels)), 128, MIB, "invalid_payload"),
        (lambda count: request_with(body_of(100), None, count - 1), 200, MIB, "too many headers"),
    ],
    ids=["body", "signature", "depth", "headers"],
)
def test_a_delivery(make, limit, far, refusal):
    assert verify(input=make(limit)).startswith("verified")
    assert refusal in verify(input=make(limit + 1))
    assert refusal in verify(input=make(far))


def test_a_file():
    assert fiscalhook("sign", "-", input=bytes(8 * MIB)).returncode == 0
    assert "8 MiB" in verify(input=bytes(8 * MIB + 1))
    assert "8 MiB" in verify("/dev/zero")


@pytest.mark.parametrize("item", [b"0", b"[" * 126 + b"]" * 126], ids=["wide", "deep"])
def test_explaining_the_largest_body(item):
    body = b'{"dados":[%s]}' % b",".join([item] * (4 * MIB // (len(item) + 1) - 10))
    assert "the secret or the body differs" in verify(input=request_with(b"") + body)


def flood(port, path, headers=""):
    """Streams up to a gigabyte with no declared length, and returns the status."""
    with socket.create_connection(("127.0.0.1", port), timeout=60) as client:
        head = f"POST {path} HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n{headers}\r\n"
        client.sendall(head.encode())
        with contextlib.suppress(ConnectionError):
            for _ in range(1024):
                client.sendall(b"100000\r\n" + bytes(MIB) + b"\r\n")
            client.sendall(b"0\r\n\r\n")
        return int(client.recv(12)[9:])


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_receivers_body(name):
    def send(size):
        body = body_of(size)
        headers = {"Content-Type": "application/json", "X-Webhook-Signature": signature(body)}
        return post(port, "/hooks/emissornfe", Delivery("1", body, headers))

    with example(name, preexec_fn=lambda: cap(700)) as port:
        assert send(4 * MIB + 1) == (413, "body_too_large")
        # PHP's development server reads a whole request before any script runs.
        status = send(200 * MIB)[0] if name == "php" else flood(port, "/hooks/emissornfe")
        assert status == 413
        assert send(4 * MIB) == (200, "handled")


@pytest.fixture
def platform(tmp_path):
    with Platform(tmp_path / "outbox.db", "--allow-loopback") as server:
        cap(128, server.popen.pid)
        yield server


URL, EVENT = "http://127.0.0.1:9/", {"evento": "nfe.autorizada", "dados": {}}


@pytest.mark.parametrize(
    ("field", "limit", "make"),
    [
        ("url", 500, lambda size: ("/webhooks", {"url": filled(URL + "*", size)}, "a")),
        ("descricao", 1000, lambda size: ("/webhooks", {"url": URL, "descricao": "é" * size}, "a")),
        ("id", 200, lambda size: ("/events", {**EVENT, "id": "x" * size}, "a")),
        ("X-Account", 100, lambda size: ("/events", EVENT, "x" * size)),
    ],
)
def test_a_field_of_the_platform(platform, field, limit, make):
    def send(size):
        path, body, account = make(size)
        return platform.call("POST", path, body, X_Account=account)

    assert send(limit)[0] in (201, 202)
    for status, problem in (send(limit + 1), send(100_000)):
        assert (status, problem["mensagem"].partition(":")[0]) == (422, field)


def test_the_platforms_body(platform):
    envelope = json.dumps({**EVENT, "dados": {"x": "*"}})
    assert flood(platform.port, "/events", f"Authorization: Bearer {TOKEN}\r\n") == 413
    assert platform.call("POST", "/events", filled(envelope, MIB))[0] == 202

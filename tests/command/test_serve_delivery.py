"""`serve` delivering to real receivers, over TLS, and through its own death."""

import json
import os
import signal
import ssl
import subprocess
import threading
from collections import Counter

import pytest
from support.command import Platform
from support.deliveries import HEADER, PROVIDERS, request, signature
from support.examples import EXAMPLES, INSTALLED, example
from support.processes import free_port, wait_until
from support.servers import Postgres, make_certificate, new_database
from support.sinks import sink

AUTHORIZED = {
    "emissornfe": {"evento": "nfe.autorizada", "dados": {"ref": "P-1", "ambiente": "homologacao"}},
    "emitza": {"event": "nfe.authorized", "data": {"id": "n-1", "externalId": "P-1"}},
}


def sandbox(store, *options, **more):
    return Platform(store, "--allow-loopback", *options, **more)


def ids(server):
    return Counter(headers["X-Webhook-Id"] for headers, _ in server.requests)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "outbox.db"


@pytest.fixture
def database():
    return new_database(os.environ["FISCALHOOK_TEST_POSTGRES"])


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("name", EXAMPLES)
def test_it_delivers_to_each_example(name, provider, file):
    port = free_port()
    with sandbox(file, provider=provider) as platform:
        webhook = platform.register(f"http://localhost:{port}/hooks/{provider}")
        with example(name, webhook.get("segredo") or webhook["secret"], port=port):
            assert platform.call("POST", "/events", AUTHORIZED[provider])[0] == 202
            wait_until(lambda: request(port, "GET", "/orders/P-1")[0] == 200, "the order")
            assert json.loads(request(port, "GET", "/orders/P-1")[1])["status"] == "authorized"


@pytest.mark.parametrize(("provider", "attempts"), [("emissornfe", 9), ("emitza", 8)])
def test_a_day_of_retries_plays_in_seconds_and_passes_pythons_hmac(provider, attempts, file):
    options = ["--time-scale", 100_000]
    with sink(lambda *_: 503) as server, sandbox(file, *options, provider=provider) as platform:
        webhook = platform.register(server.url)
        platform.call("POST", "/events", AUTHORIZED[provider])
        wait_until(lambda: len(server.requests) == attempts, "every attempt")
    secret = webhook.get("segredo") or webhook["secret"]
    for headers, body in server.requests:
        header = headers[HEADER[provider]]
        assert (header, body) == (signature(body, header[2:12], secret), server.requests[0][1])


def test_https_needs_a_trusted_certificate_for_the_name_and_ignores_a_proxy(file, tmp_path):
    make_certificate(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")

    def error(host, **env):
        with sandbox(file, **env) as platform:
            webhook = platform.register(f"https://{host}:{server.server_port}/")
            return platform.call("POST", f"/webhooks/{webhook['id']}/teste")[1]["ultimo_erro"]

    with sink(tls=tls) as server:
        trust = {"SSL_CERT_FILE": tmp_path / "ca.crt"}
        dead_end = f"http://127.0.0.1:{free_port()}"
        assert (
            error("localhost", HTTPS_PROXY=dead_end, ALL_PROXY=dead_end, NO_PROXY="", **trust)
            is None
        )
        assert "certificate" in error("localhost")
        assert "certificate" in error("127.0.0.1", **trust)
    assert len(server.requests) == 1


def test_sigkill_during_delivery_loses_no_accepted_event(file, database):
    released = threading.Event()
    with sink(lambda *_: released.wait(60) and 200) as server:
        accepted, webhooks = set(), []
        for store in (file, database):
            with sandbox(store) as doomed:
                webhooks.append(doomed.register(server.url))
                accepted |= {doomed.publish() for _ in range(20)}
                wait_until(lambda: len(server.requests) == 4 * len(webhooks), "attempts in flight")
        released.set()
        with sandbox(file) as first, sandbox(database) as second:
            for platform, webhook in zip((first, second), webhooks, strict=True):
                platform.wait_for_total(webhook, "entregue", 20)
    assert set(ids(server)) == accepted
    assert Counter(ids(server).values()) == {1: 32, 2: 8}


def test_sigterm_lets_the_attempt_in_flight_end(file):
    released = threading.Event()
    with sink(lambda *_: released.wait(60) and 200) as server, sandbox(file) as platform:
        webhook = platform.register(server.url)
        platform.publish()
        wait_until(lambda: server.requests, "the attempt")
        platform.signal(signal.SIGTERM)
        threading.Timer(0.5, released.set).start()
        assert platform.popen.wait(30) == 0
    with sandbox(file) as platform:
        assert platform.history(webhook)["data"][0]["status"] == "entregue"


def test_two_servers_on_one_postgres_send_nothing_twice(database):
    with sink() as server, sandbox(database) as first, sandbox(database) as second:
        webhook = first.register(server.url, ativo=False)
        accepted = [platform.publish() for platform in [first, second] * 100]
        second.call("PATCH", f"/webhooks/{webhook['id']}", {"ativo": True})
        accepted += [platform.publish() for platform in [first, second] * 50]
        first.wait_for_total(webhook, "entregue", 300)
    assert ids(server) == Counter(accepted)


def test_an_outage_is_503_and_service_returns():
    with Postgres() as postgres, sink() as server, sandbox(postgres.url) as platform:
        webhook = platform.register(server.url)
        postgres.stop()
        assert platform.call("POST", "/events", AUTHORIZED["emissornfe"])[0] == 503
        assert platform.call("GET", "/health")[0] == 503
        postgres.start()
        platform.publish()
        platform.wait_for_total(webhook, "entregue", 1)


def test_a_wrong_master_key_stops_it_at_the_start(file):
    with sandbox(file, FISCALHOOK_MASTER_KEY="a" * 64) as platform:
        secret = platform.register("http://127.0.0.1:9/")["segredo"]
    assert not any(secret.encode() in part.read_bytes() for part in file.parent.iterdir())
    with pytest.raises(RuntimeError, match="master key is missing or wrong"):
        sandbox(file, FISCALHOOK_MASTER_KEY="b" * 64)


def test_the_platform_example_delivers_what_it_reads(file):
    with sink() as server:
        command = [INSTALLED / "platform", file, server.url]
        output = subprocess.run(command, input="P-1\nP-2\n", capture_output=True, text=True).stdout
    secret = output.split()[0].removeprefix("WEBHOOK_SECRET=")
    assert output.count("Delivered") == 2
    assert {json.loads(body)["ref"] for _, body in server.requests} == {"P-1", "P-2"}
    for headers, body in server.requests:
        assert headers["X-Webhook-Signature"] == signature(
            body, headers["X-Webhook-Timestamp"], secret
        )

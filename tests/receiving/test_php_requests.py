"""PHP answers 200 unless told otherwise, and a request can end in ways that skip `finally`."""

from dataclasses import replace

import pytest
from support import ROOT
from support.deliveries import SECRET, delivery, post, request
from support.examples import PHP
from support.probes import APPS
from support.processes import Process, free_port

HANDLED = (200, "handled")


@pytest.fixture
def port(tmp_path):
    port = free_port()
    settings = ["-d", "display_errors=1", "-d", f"extension={ROOT}/build/php-psr/psr.so"]
    command = [*PHP, *settings, "-S", f"127.0.0.1:{port}", APPS / "requests.php"]
    with Process(command, {"WEBHOOK_SECRET": SECRET, "STORE": tmp_path / "hooks.db"}) as server:
        server.wait_for_port(port)
        yield port


@pytest.mark.parametrize("query", ["", "psr15", "echo"])
def test_a_delivery_is_handled_once(port, query):
    sent = delivery()
    assert [post(port, f"/?{query}", sent) for _ in range(2)] == [HANDLED, (200, "duplicate")]


@pytest.mark.parametrize("ending", ["exit", "exit-200", "fatal"])
def test_a_script_that_ends_in_its_handler_is_a_500_and_frees_the_event(port, ending):
    sent = delivery()
    assert request(port, "POST", f"/?{ending}", sent.body, sent.headers)[0] == 500
    assert post(port, "/", sent) == HANDLED


@pytest.mark.parametrize(
    ("content_type", "expected"),
    [
        ("application/x-www-form-urlencoded", HANDLED),
        ("multipart/form-data; boundary=x", (500, "body_not_raw")),
    ],
)
def test_form_parsing_works_if_the_body_survives(port, content_type, expected):
    sent = delivery()
    headers = {**sent.headers, "Content-Type": content_type}
    assert post(port, "/", replace(sent, headers=headers)) == expected


def test_a_large_body_is_refused(port):
    assert post(port, "/", delivery(ref="x" * 10_000)) == (413, "body_too_large")

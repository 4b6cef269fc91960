import json
import signal
import subprocess
from dataclasses import replace

import pytest
from support.command import BINARY, Listening, fiscalhook
from support.deliveries import SECRET, delivery, post, request, signature
from support.processes import free_port
from support.sinks import sink


def test_send_overrides_fields_and_shows_the_reply():
    with sink(lambda *_: (202, b"thanks\x1b[2J")) as server:
        done = fiscalhook(
            "send", server.url, "--provider", "emissornfe", "--event", "NFE.Cancelada",
            "--set", "ref=007", "--data", '{"valor_total": 1.50}', "--id", "evt-1", "--now", 1000,
        )  # fmt: skip
    [(headers, body)] = server.requests
    assert headers["X-Webhook-Signature"] == signature(body, 1000)
    assert [json.loads(body)[key] for key in ("id", "evento", "ref")] == [
        "evt-1",
        "nfe.cancelada",
        "007",
    ]
    assert b'"valor_total":1.50' in body
    assert (done.returncode, done.stdout[:7]) == (0, "202 in ")
    assert done.stdout.endswith(" ms\nthanks\\u{1b}[2J\n")


@pytest.mark.parametrize(("event", "warns"), [("nfe.autorisada", True), ("NFE.Autorizada", False)])
def test_send_points_out_a_type_that_may_be_mistyped(event, warns):
    with sink() as server:
        done = fiscalhook("send", server.url, "--provider", "emissornfe", "--event", event)
    assert (done.returncode, "unknown type" in done.stderr) == (0, warns)


@pytest.mark.parametrize("body", [delivery(provider="emitza").body + b"\n", b"\xff not JSON"])
def test_send_posts_a_file_as_it_is_and_fails_on_a_refusal(body):
    with sink(lambda *_: 500) as server:
        done = fiscalhook("send", server.url, "--provider=emitza", "--body=-", "--json", input=body)
    assert (server.requests[0][1], done.returncode, json.loads(done.stdout)["status"]) == (
        body,
        1,
        500,
    )


def listen(*options):
    return Listening("listen", "--provider", "emissornfe", *options, FISCALHOOK_SECRET=SECRET)


def test_listen_prints_each_event_and_explains_a_refusal():
    cancelled, late = delivery("cancelled", "P-1"), delivery("authorized", "P-1")
    with listen() as listener:
        sent = [cancelled, cancelled, late, replace(late, body=late.body + b"\n")]
        assert [post(listener.port, "/any/path", each) for each in sent] == [
            (200, "handled"), (200, "duplicate"), (200, "stale"), (401, "signature_mismatch"),
        ]  # fmt: skip
        assert [line for line in listener.output.splitlines()[1:] if line[0] != " "] == [
            "received nfe.cancelada", "duplicate nfe.cancelada", "stale nfe.autorizada",
            "signature_mismatch",
        ]  # fmt: skip
        assert "newline" in listener.output
        listener.signal(signal.SIGINT)
        assert listener.popen.wait(30) == 0


def test_listen_forwards_the_same_bytes_and_gives_back_the_answer():
    sent = delivery()
    with (
        sink(lambda *_: (500, b"no")) as server,
        listen("--forward", server.url, "--json") as listener,
    ):
        assert request(listener.port, "POST", "/", sent.body, sent.headers) == (500, b"no")
        assert request(listener.port, "POST", "/", sent.body)[0] == 401
        line = json.loads(listener.output.splitlines()[1])
    [(headers, body)] = server.requests
    assert (body, headers["X-Webhook-Signature"]) == (
        sent.body,
        sent.headers["X-Webhook-Signature"],
    )
    assert (line["event"]["id"], line["forwarded"]["status"]) == (sent.id, 500)


def test_listen_acknowledges_nothing_that_it_could_not_forward():
    sent = delivery()
    with listen("--forward", f"http://127.0.0.1:{free_port()}/") as listener:
        assert request(listener.port, "POST", "/", sent.body, sent.headers)[0] == 502


def test_listen_acknowledges_nothing_that_it_could_not_print():
    command = [BINARY, "listen", "--provider=emissornfe", "--listen=0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env={"FISCALHOOK_SECRET": SECRET}, **pipes) as listener:
        try:
            listener.stdout.close()
            port, sent = int(listener.stderr.readline().rpartition(b":")[2]), delivery()
            assert request(port, "POST", "/", sent.body, sent.headers)[0] == 503
            assert (listener.wait(30), listener.stderr.read().count(b"\n")) == (1, 1)
        finally:
            listener.kill()

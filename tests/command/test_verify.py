"""`sign`, `verify` and its explanations, and what every command does with bad usage."""

import base64
import gzip
import hashlib
import hmac
import json
import os
import pty

import pytest
from support.command import fiscalhook
from support.deliveries import SECRET, signature
from support.processes import free_port

NOW = 1_700_000_000
EVENT = {"id": "evt-1", "evento": "nfe.autorizada", "dados": {"ref": "ação/1", "eventos": []}}
BODY = json.dumps(EVENT, separators=(",", ":"), ensure_ascii=False).encode()
AS_PHP = json.dumps(EVENT, separators=(",", ":")).replace("/", "\\/").encode()
INDENTED = json.dumps(EVENT, indent=2, ensure_ascii=False).encode()
HEADER = signature(BODY, NOW)
BOM = "\ufeff".encode()


def verify(body, header=HEADER, *more, provider="emissornfe", now=NOW, **options):
    given = ["--signature", header] if header is not None else []
    arguments = ["verify", "--provider", provider, "--now", now, *given, *more, "-"]
    return fiscalhook(*arguments, input=body, **options)


def causes(body, header=HEADER, **options):
    done = verify(body, header, "--json", **options)
    assert done.returncode == 1
    return [cause["code"] for cause in json.loads(done.stdout)["causes"]]


def test_sign_prints_what_python_would_sign(tmp_path):
    (tmp_path / "body").write_bytes(BODY + b"\r\n\xff")
    (tmp_path / "secret").write_text(f"\ufeff{SECRET}\r\n")
    now = "2023-11-14T19:13:20-03:00"
    done = fiscalhook(
        "sign", "--now", now, "--secret-file", "secret", "body", secret="", cwd=tmp_path
    )
    assert done.stdout == signature(BODY + b"\r\n\xff", NOW) + "\n"


def test_signing_with_a_quoted_secret_warns():
    assert "quotes" in fiscalhook("sign", "-", secret=f'"{SECRET}"').stderr


def test_a_genuine_delivery_prints_its_event():
    done = verify(BODY, provider="EmissorNFe")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "verified nfe.autorizada")
    assert "ação/1" in done.stdout
    assert json.loads(verify(BODY, HEADER, "--json").stdout)["data"] == EVENT["dados"]


@pytest.mark.parametrize(
    "line",
    [
        "X-Webhook-Signature: {}\r\n",
        "> x-webhook-signature:{}",
        "HTTP_X_WEBHOOK_SIGNATURE={}",
        '"X-Webhook-Signature": ["{}"],',
        "'{}'",
    ],
)
def test_a_header_line_can_be_pasted(line):
    assert verify(BODY, line.format(HEADER)).returncode == 0


@pytest.mark.parametrize("end", ["\r\n", "\n"])
@pytest.mark.parametrize(
    ("first_line", "framing", "rest"),
    [
        ("POST /hooks HTTP/1.1", f"Content-Length: {len(BODY)}", BODY + b"\n"),
        ("\ufeffPOST /hooks HTTP/2", "accept: */*", BODY),
        ("Host: example.com", "Transfer-Encoding: chunked", BODY),
        (
            "POST / HTTP/1.1",
            "Transfer-Encoding: chunked",
            b"5\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (BODY[:5], len(BODY) - 5, BODY[5:]),
        ),
    ],
)
def test_a_captured_request_needs_no_signature_option(first_line, framing, rest, end):
    head = end.join([first_line, f"x-webhook-signature: {HEADER}", framing, "", ""]).encode()
    assert verify(head + rest, None).returncode == 0
    assert verify(head + rest.replace(b"evt-1", b"evt-2"), None).returncode == 1
    assert verify(head + rest.replace(BODY[-9:], BODY[-9:] + b"x"), None).returncode == 1


@pytest.mark.parametrize("is_base64", [False, True])
def test_a_lambda_event_is_a_captured_request(is_base64):
    def event(body):
        text = (base64.b64encode(body) if is_base64 else body).decode()
        headers = {"x-webhook-signature": HEADER}
        return json.dumps({"headers": headers, "body": text, "isBase64Encoded": is_base64}).encode()

    done = verify(event(BODY), None)
    assert (done.returncode, "base64" in done.stderr) == (0, is_base64)
    assert verify(event(BODY.replace(b"evt-1", b"evt-2")), None).returncode == 1


@pytest.mark.parametrize(
    ("signed", "saved", "expected"),
    [
        (BODY, BODY + b"\n", ["newline"]),
        (BODY, BODY + b"\r\n", ["newline"]),
        (BODY + b"\n", BODY, ["newline"]),
        (BODY, BOM + BODY, ["bom"]),
        (BOM + BODY, BODY, ["bom"]),
        (INDENTED, INDENTED.replace(b"\n", b"\r\n"), ["crlf"]),
        (INDENTED.replace(b"\n", b"\r\n"), INDENTED, ["crlf"]),
        (BODY, INDENTED, ["reserialised"]),
        (INDENTED, BODY, ["reserialised"]),
        (AS_PHP, BODY, ["reserialised"]),
        (BODY, AS_PHP, ["reserialised"]),
        (json.dumps(EVENT).encode(), BODY, ["reserialised"]),
        (BODY, BODY.decode("latin-1").encode(), ["latin1"]),
        (BODY, BODY.decode().encode("latin-1") + b"\n", ["latin1", "newline"]),
        (BODY, BODY.decode().encode("utf-16"), ["utf16"]),
        (BODY, base64.b64encode(BODY) + b"\n", ["base64"]),
        (BODY, gzip.compress(BODY, mtime=0), ["not_json"]),
        (BODY, b"", ["not_json"]),
        (BODY, BODY.replace(b"evt-1", b"evt-2"), ["secret_or_body"]),
    ],
)
def test_a_changed_body_fails_and_is_explained(signed, saved, expected):
    assert causes(saved, signature(signed, NOW)) == expected


@pytest.mark.parametrize(
    ("signed_with", "given", "expected"),
    [
        (SECRET.encode(), f'"{SECRET}"', "secret_quotes"),
        (SECRET.encode(), f"export FISCALHOOK_SECRET={SECRET}", "secret_quotes"),
        (SECRET.encode(), SECRET.removeprefix("whsec_"), "secret_prefix"),
        (SECRET.removeprefix("whsec_").encode(), SECRET, "secret_prefix"),
        (base64.b64decode("t6dAiRDm" * 5), "whsec_" + "t6dAiRDm" * 5, "secret_base64"),
        (b"", SECRET, "secret_empty"),
        (b"whsec_other", SECRET, "secret_or_body"),
    ],
)
def test_a_wrong_secret_fails_and_is_explained(signed_with, given, expected):
    tag = hmac.new(signed_with, f"{NOW}.".encode() + BODY, hashlib.sha256).hexdigest()
    assert causes(BODY, f"t={NOW},v1={tag}", secret=given) == [expected]


def test_the_other_provider_is_named():
    assert causes(BODY, provider="emitza") == ["other_provider"]
    assert (
        "--provider emissornfe"
        in verify(BODY, f"X-Webhook-Signature: {HEADER}", provider="emitza").stdout
    )


def test_a_skewed_clock_is_named():
    done = verify(BODY, now=NOW + 3 * 3600)
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "timestamp_too_old")
    assert "local time" in done.stdout
    assert "milliseconds" in verify(BODY, signature(BODY, NOW * 1000)).stdout


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_an_events_text_cannot_drive_the_terminal(form):
    hostile = "\x1b[2J\x9b\x7f\u202e\r\nforged"
    body = json.dumps(
        {"id": hostile, "evento": hostile, "ref": hostile, "dados": [hostile]}
    ).encode()
    done = verify(body, signature(body, NOW), *form)
    assert done.returncode == 0
    assert all(line.isprintable() and line[:6] != "forged" for line in done.stdout[:-1].split("\n"))
    assert not form or json.loads(done.stdout)["id"] == hostile


def test_colour_goes_only_to_a_terminal(monkeypatch):
    for name in ("NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    verify(BODY, stdout=terminal)
    assert b"\x1b[" in os.read(screen, 1000)
    assert "\x1b" not in verify(BODY).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "mentions"),
    [
        ("sign missing.json", 2, "cannot read missing.json"),
        ("sign /dev/zero", 2, "8 MiB"),
        (f"sign {SECRET}", 2, "cannot read"),
        (f"sign --secret-file {SECRET} -", 2, "secret file"),
        ("sign --secret-file /dev/null -", 2, "FISCALHOOK_SECRET"),
        ("verify --provider emitza -", 2, "--signature"),
        ("send localhost:8000 --provider emitza --event nfe.denied", 2, "http://"),
        ("send URL --provider emitza --event nfe.autorizada", 2, "nfe.authorized"),
        ("send URL --provider emitza --event nfe.denied --data [1]", 2, "--data"),
        ("send URL --provider emitza --event nfe.denied", 1, "did not answer"),
        ("check URL --provider emitza", 1, "did not answer"),
        ("inbox stats --store typo.db", 2, "no store at"),
        ("serve --provider emitza --store :memory: --listen 0", 2, "give a file"),
        ("serve --provider emitza --store x.db --listen 0 --time-scale 0", 2, "time scale"),
    ],
)
def test_a_mistake_gets_one_line(arguments, status, mentions, tmp_path):
    closed = f"http://127.0.0.1:{free_port()}/"
    done = fiscalhook(*arguments.replace("URL", closed).split(), cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert mentions in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "arguments", ["", "verify -", f"verify --provider {SECRET} -", "sign --now soon -"]
)
def test_wrong_usage_exits_2(arguments):
    assert fiscalhook(*arguments.split()).returncode == 2


@pytest.mark.parametrize("arguments", ["sign -", "completions zsh", "--help"])
def test_a_closed_pipe_gets_one_line(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = fiscalhook(*arguments.split(), stdout=writer)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)


@pytest.mark.parametrize("command", ["sign", "verify", "send", "check", "listen", "serve", "inbox"])
def test_each_command_has_examples_and_completes(command):
    assert f"fiscalhook {command}" in fiscalhook(command, "--help").stdout.partition("Example")[2]
    assert command in fiscalhook("completions", "bash").stdout

"""The command with each provider, and with each scheme's own mistakes."""

import base64
import hmac
import json

import pytest
from support.command import Listening, fiscalhook
from support.deliveries import request
from support.providers import AUTHORIZATIONS, SECRET, TOKENS, header_of, options
from support.sinks import sink

from fiscalhook import testing


def run(*arguments, secret=SECRET, **more):
    done = fiscalhook(*arguments, secret=secret, **more)
    assert secret not in done.stdout + done.stderr
    return done


def sample(provider, secret=SECRET):
    return testing.delivery(provider, AUTHORIZATIONS[provider], secret, header=header_of(provider))


def capture(body, headers):
    lines = [f"{name}: {value}\r\n" for name, value in headers.items()]
    return f"POST /hooks HTTP/1.1\r\n{''.join(lines)}\r\n".encode() + body


def causes(provider, body, headers, secret=SECRET):
    done = run(
        "verify", *options(provider), "--json", "-", input=capture(body, headers), secret=secret
    )
    assert done.returncode == 1
    return [cause["code"] for cause in json.loads(done.stdout)["causes"]]


@pytest.mark.parametrize("provider", AUTHORIZATIONS)
def test_verify_recognises_a_capture(provider):
    body, headers = sample(provider)
    saved = capture(body, {"Authorization": "Basic cHJveHk6cHJveHk=", **headers})
    done = run("verify", *options(provider)[2:], "--json", "-", input=saved)
    assert (done.returncode, json.loads(done.stdout)["provider"]) == (0, provider)
    assert (
        run("verify", *options(provider)[2:], "-", input=saved, secret="whsec_b3RoZXI=").returncode
        == 1
    )
    other = "emitza" if provider != "emitza" else "bling"
    assert causes(other, body, headers) == ["other_provider"]


@pytest.mark.parametrize("provider", sorted(set(AUTHORIZATIONS) - set(TOKENS)))
def test_sign_gives_the_headers_of_a_delivery(provider):
    body, _ = sample(provider)
    signed = json.loads(run("sign", *options(provider), "--json", "-", input=body).stdout)
    assert run("verify", "-", input=capture(body, signed["headers"])).returncode == 0
    assert causes(provider, body + b"\n", signed["headers"]) == ["newline"]
    assert causes(provider, body.replace(b"7", b"8"), signed["headers"]) == ["secret_or_body"]


def test_sign_prints_one_value_or_several_lines_and_never_a_token():
    tag = hmac.digest(SECRET.encode(), b"{}", "sha256").hex()
    assert run("sign", *options("bling"), "-", input=b"{}").stdout == f"sha256={tag}\n"
    lines = run("sign", *options("spedy"), "-", input=b"{}").stdout.splitlines()
    assert [line.split(":")[0] for line in lines] == [
        f"webhook-{name}" for name in ("signature", "id", "timestamp")
    ]
    for form in ([], ["--json"]):
        assert "asaas-access-token" in run("sign", *options("asaas"), *form, "-").stdout


def test_a_pasted_value_keeps_its_padding():
    body, _ = sample("asaas")
    for pasted in ("dG9rZW4=", "asaas-access-token: dG9rZW4="):
        done = run("verify", "--signature", pasted, "-", input=body, secret="dG9rZW4=")
        assert done.returncode == 0


def test_each_schemes_usual_mistakes_are_named():
    body, _ = sample("focusnfe")
    for headers, secret, expected in [
        ({"Authorization": "Bearer abc123"}, "abc123", "token_prefix"),
        ({"Authorization": "abc123"}, "Bearer abc123", "token_prefix"),
        ({"Authorization": "abc123"}, '"abc123"', "secret_quotes"),
        ({"X-Loja": "abc123"}, "abc123", "token_header"),
        ({"Authorization": "other"}, "abc123", "wrong_token"),
    ]:
        assert causes("focusnfe", body, headers, secret) == [expected]

    decoded = hmac.digest(bytes.fromhex("abcdef12"), body, "sha256").hex()
    headers = {"X-Bling-Signature-256": f"sha256={decoded}"}
    assert causes("bling", body, headers, "abcdef12") == ["secret_hex"]

    tag = base64.b64encode(hmac.digest(SECRET.encode(), b"a.1." + body, "sha256")).decode()
    headers = {"webhook-id": "a", "webhook-timestamp": "1", "webhook-signature": f"v1,{tag}"}
    assert causes("spedy", body, headers) == ["secret_base64"]


@pytest.mark.parametrize("provider", AUTHORIZATIONS)
def test_listen_prints_and_forwards_what_send_sends(provider):
    def echo(headers, _):
        return 200, str(headers).encode()

    with (
        sink(echo) as app,
        Listening(
            "listen", *options(provider), "--forward", app.url, FISCALHOOK_SECRET=SECRET
        ) as listener,
    ):
        url = f"http://127.0.0.1:{listener.port}/"
        assert (
            run("send", url, *options(provider), "--event", AUTHORIZATIONS[provider]).returncode
            == 0
        )
        listener.wait_for(lambda: "authorized" in listener.output, "the event")
        assert request(listener.port, "POST", "/?echo=1")[0] == (
            200 if provider == "nfeio" else 401
        )
        assert SECRET not in listener.output
    ((headers, body),) = app.requests
    assert run("verify", *options(provider), "-", input=capture(body, headers)).returncode == 0


def test_listen_does_not_print_the_secret_in_a_ping():
    ping = json.dumps({"action": "ping", "webHook": {"Secret": SECRET}}).encode()
    signed = {"X-Hub-Signature": f"sha1={hmac.digest(SECRET.encode(), ping, 'sha1').hex()}"}
    with Listening("listen", *options("nfeio"), "--json", FISCALHOOK_SECRET=SECRET) as listener:
        assert request(listener.port, "POST", "/", ping, signed)[0] == 200
        assert '"ping"' in listener.output
        assert SECRET not in listener.output


def prefix_only(headers, _):
    return 200 if (headers["Authorization"] or "").startswith(SECRET) else 401


def answers_204(headers, _):
    return (204, b"") if headers["asaas-access-token"] == SECRET else 401


def answers_401(headers, body):
    tag = f"sha1={hmac.digest(SECRET.encode(), body, 'sha1').hex()}"
    return 200 if headers["X-Hub-Signature"] == tag else 401


@pytest.mark.parametrize(
    ("provider", "receiver", "caught"),
    [
        ("focusnfe", lambda *_: 200, {"wrong token", "no token", "partial token"}),
        ("focusnfe", prefix_only, {"partial token"}),
        ("asaas", answers_204, {"genuine", "accented", "large", "unknown type"}),
        (
            "nfeio",
            answers_401,
            {"handshake", "tampered", "unsigned", "malformed header", "empty-key signature"},
        ),
    ],
)
def test_check_holds_a_receiver_to_its_providers_rules(provider, receiver, caught):
    with sink(receiver) as server:
        checks = json.loads(run("check", server.url, *options(provider), "--json").stdout)["checks"]
    assert {row["check"] for row in checks if row["verdict"] == "fail"} == caught


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        ("serve --provider bling --store x.db --listen 0", '"emissornfe" or "emitza"'),
        ("listen --provider plugnotas --listen 0", "needs header"),
        ("listen --provider bling --header X-Token --listen 0", "sends a token"),
        ("verify --signature x -", "pass --provider"),
    ],
)
def test_a_mistake_is_named(arguments, mentions, tmp_path):
    done = run(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert mentions in done.stderr

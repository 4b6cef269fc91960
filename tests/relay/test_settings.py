"""A relay's flags and its file, starting from the manual's."""

import pytest
from support.command import fiscalhook as command
from support.deliveries import focusnfe_delivery, post, request
from support.manual import code
from support.relay import FORWARD_SECRET, Relay, forwarded
from support.sinks import sink

OTHER_FORWARD_SECRET = "whsec_YW5vdGhlciBhcHAncyBrZXksIGZvciB0aGUgdGVzdHM="
FILE = code("docs/relay.md", "toml").replace('"127.0.0.1:8790"', '"0"\nmetrics = "0"')


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOJA_1_TOKEN", "token-1")
    monkeypatch.setenv("ERP_SECRET", FORWARD_SECRET)
    (tmp_path / "loja-2.token").write_text("\ufefftoken-2\r\nolder-token\r\n")
    (tmp_path / "loja-2.secret").write_text(OTHER_FORWARD_SECRET + "\n")
    return tmp_path


def test_each_route_has_its_own_secrets_target_and_ids(directory):
    with sink() as first, sink() as second:
        text = FILE.replace("http://127.0.0.1:8000/fiscal", first.url)
        text = text.replace("http://127.0.0.1:8002/fiscal", second.url)
        (directory / "relay.toml").write_text("\ufeff" + text, newline="\r\n")
        with Relay("--config", "relay.toml") as relay:

            def send(path, token):
                return post(relay.port, path, focusnfe_delivery("authorized", "P-1", token))[1]

            assert send("/hooks/loja-1", "token-2") == "signature_mismatch"
            assert send("/hooks/loja-1/?x=1", "token-1") == "queued"
            assert send("/hooks/loja-2", "older-token") == "queued"
            assert send("/hooks/loja-2", "token-2") == "duplicate"
            assert request(relay.port, "POST", "/hooks/loja-3", b"{}")[0] == 404
            relay.wait_for_attempts(2, outcome="handled")
            assert relay.metric("deliveries_total", account="loja-2") == 2
    events = forwarded(first) + forwarded(second, OTHER_FORWARD_SECRET)
    assert [it["account"] for it in events] == ["loja-1", "loja-2"]
    assert events[0]["id"] == events[1]["id"]
    assert first.requests[0][0]["webhook-id"] != second.requests[0][0]["webhook-id"]


@pytest.mark.parametrize(
    ("right", "wrong", "said", "line_with"),
    [
        ('provider = "focusnfe"', 'provider = "focus"', "focusnfe", None),
        ('provider = "focusnfe"', "provider = focusnfe", "quoted", None),
        ('provider = "focusnfe"', 'provider = "plugnotas"', "header", None),
        ('environment = "production"', 'environment = "prod"', "production", None),
        ('environment = "production"', "", "environment", "[[route]]"),
        ('secret_env = "LOJA_1_TOKEN"', 'secret = "hunter2"', "unknown field", None),
        ('secret_env = "LOJA_1_TOKEN"', 'secret_env = "hunter2"', "not set", None),
        ('secret_env = "LOJA_1_TOKEN"', 'secret_file = "hunter2"', "cannot read", None),
        ('secret_env = "LOJA_1_TOKEN"', "", "secret_env and secret_file", "[[route]]"),
        ('"ERP_SECRET"', '"LOJA_1_TOKEN" # wrong', "Base64", None),
        ('"http://127.0.0.1:8000/fiscal"', '"http://u:hunter2@127.0.0.1/"', "password", None),
        ('"/hooks/loja-1"', '"hooks/loja 1"', "starts with /", None),
        ('"relay.db"', '":memory:"', "lose", None),
        ('"relay.db"', '"redis://:hunter2@127.0.0.1"', "inbox", None),
        ('listen = "0"', 'listen = "127.0.0.1"', "cannot listen", None),
        ('listen = "0"', "concurrency = 0", "from 1 to", None),
        ('listen = "0"', "timeout = 0", "from 1 to", None),
        ('listen = "0"', 'max_attempts = "3"', "invalid type", None),
        ('"/hooks/loja-2"', '"/hooks/loja-1/"', "same path", -1),
        ('account = "loja-2"', 'account = "loja-1 "', "same provider and account", -1),
        ('account = "loja-2"', "", "an account", -1),
        ('secret_file = "loja-2.token"', 'secret_env = "LOJA_1_TOKEN"', "same secret", -1),
    ],
)
def test_a_mistake_is_told_with_its_line_and_no_secret(directory, right, wrong, said, line_with):
    assert right in FILE
    text = FILE.replace(right, wrong, 1)
    (directory / "relay.toml").write_text(text)
    place = text.rindex("[[route]]") if line_with == -1 else text.index(line_with or wrong)
    line = 1 + text.count("\n", 0, place)
    done = command("relay", "--config", "relay.toml")
    assert done.stderr.startswith(f"fiscalhook: relay.toml, line {line}: "), done.stderr
    assert (done.returncode, said in done.stderr, "hunter2" in done.stderr) == (2, True, False)
    assert not (directory / "relay.db").exists()


def test_flags_that_are_missing_or_beside_a_file_are_refused():
    route = ["--provider", "emitza", "--environment", "any", "--forward", "http://127.0.0.1/"]
    for arguments, said in [
        (route[:4], "--forward"),
        ([*route, "--store", "relay.db"], "FISCALHOOK_FORWARD_SECRET"),
        (["--config", "relay.toml", "--listen", "0"], "--config"),
    ]:
        done = command("relay", *arguments)
        assert (done.returncode, said in done.stderr) == (2, True), done.stderr

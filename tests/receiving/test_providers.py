"""All nine providers, through every adapter of every language."""

import contextlib
import hmac
import json
import os
import sys

import pytest
from support.command import fiscalhook as command
from support.deliveries import request
from support.examples import PHP
from support.manual import code
from support.probes import APPS
from support.processes import Process, free_port
from support.providers import AUTHORIZATIONS, SECRET, options

import fiscalhook

ADAPTERS = ["flask", "django", "asgi", "express", "fastify", "fetch", "respond", "symfony", "psr7"]


@contextlib.contextmanager
def serving(adapter, directory, deferred=False):
    port = free_port()
    gunicorn = [sys.executable, "-m", "gunicorn", "--threads=8", f"--bind=127.0.0.1:{port}"]
    uvicorn = [sys.executable, "-m", "uvicorn", f"--port={port}", f"--app-dir={APPS}"]
    server = [
        [*gunicorn, f"--pythonpath={APPS}", f"providers:{adapter}_app"],
        ["node", APPS / "providers.js", adapter],
        [*PHP, "-S", f"127.0.0.1:{port}", APPS / "providers.php"],
    ][ADAPTERS.index(adapter) // 3]
    env = {
        "WEBHOOK_SECRET": SECRET,
        "PROVIDERS": " ".join(AUTHORIZATIONS),
        "ADAPTER": adapter,
        "DEFERRED": int(deferred),
        "PORT": port,
        "HOME": directory,
    }
    server = [*uvicorn, "providers:asgi_app"] if adapter == "asgi" else server
    with Process(server, env, cwd=directory) as process:
        process.wait_for_port(port)
        yield port
        assert SECRET not in process.output
    stored = b"".join(path.read_bytes() for path in directory.glob("hooks.db*"))
    assert stored
    assert SECRET.encode() not in stored


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_each_provider_passes_every_check(adapter, tmp_path):
    with serving(adapter, tmp_path) as port:
        for provider in AUTHORIZATIONS:
            url = f"http://127.0.0.1:{port}/{provider}"
            done = command("check", url, *options(provider), secret=SECRET)
            assert done.stdout.endswith(" 0 failed, 0 inconclusive\n"), f"{provider}\n{done.stdout}"


@pytest.mark.parametrize("adapter", ["flask", "express", "respond"])
def test_an_inbox_keeps_each_providers_event_and_no_secret(adapter, tmp_path):
    ping = json.dumps({"action": "ping", "webHook": {"Secret": SECRET}}).encode()
    signed = {"X-Hub-Signature": f"sha1={hmac.digest(SECRET.encode(), ping, 'sha1').hex()}"}
    with serving(adapter, tmp_path, deferred=True) as port:
        for provider, type in AUTHORIZATIONS.items():
            url = f"http://127.0.0.1:{port}/{provider}"
            done = command("send", url, *options(provider), "--event", type, secret=SECRET)
            assert '"queued"' in done.stdout
        assert request(port, "POST", "/nfeio", ping, signed) == (200, b'{"outcome":"queued"}')

    listed = command("inbox", "list", "--store", tmp_path / "hooks.db", "--type", "concluido")
    assert "CONCLUIDO" in listed.stdout
    inbox, taken = fiscalhook.Inbox(tmp_path / "hooks.db"), []
    while claim := inbox.next():
        taken.append((claim.event.provider, claim.event.kind))
        claim.complete()
    expected = [("nfeio", "test"), *((provider, "authorized") for provider in AUTHORIZATIONS)]
    assert sorted(taken) == sorted(expected)


def test_the_manuals_rotation_at_emitza_handles_one_authorization_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WEBHOOK_SECRET", "whsec_new")
    monkeypatch.setenv("OLD_WEBHOOK_SECRET", "whsec_old")
    names = {"os": os, "fiscalhook": fiscalhook}
    exec(code("docs/operations.md", "python", 2), names)
    hooks, handled = names["hooks"], []
    hooks.on("authorized")(handled.append)
    outcomes = [
        hooks.handle(
            *fiscalhook.testing.delivery(
                "emitza",
                "nfe.authorized",
                secret,
                id=secret[6:],
                data={"environment": "production"},
            )
        ).outcome
        for secret in ("whsec_old", "whsec_new", "whsec_other")
    ]
    assert outcomes == ["handled", "duplicate", "signature_mismatch"]
    assert [event.id for event in handled] == ["old"]


def test_the_manuals_plugnotas_receiver_takes_its_sample(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"token": SECRET, "fiscalhook": fiscalhook}
    exec(code("docs/providers.md", "python"), names)
    names["hooks"].on("authorized")(print)
    outcomes = [
        names["hooks"].handle(*fiscalhook.testing.delivery("plugnotas", "CONCLUIDO", it)).outcome
        for it in ("wrong", SECRET)
    ]
    assert outcomes == ["signature_mismatch", "handled"]


def test_a_failed_look_up_of_the_environment_loses_nothing(tmp_path):
    environments = {}
    settings = {"store": tmp_path / "hooks.db", "environment": environments.__getitem__}
    hooks = fiscalhook.Receiver(
        "spedy", lambda _: SECRET, deferred=True, max_attempts=1, **settings
    )
    hooks.on("*")(print)
    sent = fiscalhook.testing.delivery("spedy", "invoice.authorized", SECRET)
    assert hooks.handle(*sent, account="shop").status == 500
    environments["shop"] = "Homologação"
    assert hooks.handle(*sent, account="shop").outcome == "queued"
    environments.clear()
    hooks.work(until_idle=True)
    (dead,) = fiscalhook.Inbox(settings["store"]).list(state="dead")
    assert "KeyError" in dead.last_error

    with pytest.raises(fiscalhook.ConfigError, match="needs secrets"):
        fiscalhook.Receiver("spedy", SECRET, **settings)

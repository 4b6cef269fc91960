"""Runs the built `fiscalhook` command."""

import json
import os
import re
import subprocess

from . import ROOT
from .deliveries import SECRET, request
from .processes import Process, wait_until

BINARY = ROOT / "dist/fiscalhook"
TOKEN = "test-only-token"


def fiscalhook(*arguments, input=b"", secret=SECRET, **options):
    """Runs it to its end. The result's `stdout` and `stderr` are text."""
    done = subprocess.run(
        [BINARY, *map(str, arguments)],
        input=input,
        env={**os.environ, "FISCALHOOK_SECRET": secret},
        timeout=120,
        check=False,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
    )
    done.stdout, done.stderr = (done.stdout or b"").decode(), done.stderr.decode()
    assert SECRET not in done.stdout + done.stderr
    assert "panicked" not in done.stderr
    return done


class Listening(Process):
    """`serve` or `listen`, on a loopback port of its own choice."""

    def __init__(self, *arguments, port=0, **env):
        super().__init__([BINARY, *arguments, "--listen", port], env)
        line = re.compile(r"listening on http://127.0.0.1:(\d+)\n")
        self.port = int(self.wait_for(lambda: line.search(self.output), "it to listen")[1])


class Platform(Listening):
    def __init__(self, store, *options, provider="emissornfe", **env):
        arguments = ["serve", "--provider", provider, "--store", store, *options]
        super().__init__(*arguments, **{"FISCALHOOK_TOKEN": TOKEN, **env})
        self.webhooks = "/webhooks" if provider == "emissornfe" else "/v1/webhooks"

    def call(self, method, path, body=None, **headers):
        """Returns the status and the parsed reply."""
        body = json.dumps(body) if isinstance(body, dict) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers = {"Authorization": f"Bearer {TOKEN}", **headers}
        status, reply = request(self.port, method, path, body, headers)
        return status, json.loads(reply or "null")

    def register(self, url, **fields):
        status, webhook = self.call("POST", self.webhooks, {"url": url, **fields})
        assert status == 201, webhook
        return webhook

    def publish(self, **fields):
        status, event = self.call(
            "POST", "/events", {"evento": "nfe.autorizada", "dados": {}, **fields}
        )
        assert status == 202, event
        return event["id"]

    def history(self, webhook, query=""):
        return self.call("GET", f"/webhooks/{webhook['id']}/entregas?{query}")[1]

    def wait_for_total(self, webhook, status, total):
        def count():
            return self.history(webhook, f"status={status}")["meta"]["total"]

        wait_until(lambda: count() == total, f"{total} deliveries to be {status}")

"""Runs the relay, and reads what it forwards with the Standard Webhooks library."""

import re

from prometheus_client.parser import text_string_to_metric_families
from standardwebhooks import Webhook

from .command import BINARY
from .deliveries import SECRET, request
from .processes import Process

FORWARD_SECRET = "whsec_Zm9yd2FyZGluZyBpbiB0aGUgdGVzdHMsIG9ubHk="
SECRETS = {"FISCALHOOK_SECRET": SECRET, "FISCALHOOK_FORWARD_SECRET": FORWARD_SECRET}


class Relay(Process):
    """It listens on ports of its own choice."""

    def __init__(self, *arguments, **env):
        super().__init__([BINARY, "relay", *arguments], {**SECRETS, **env})
        lines = re.compile(r"are on http://127.0.0.1:(\d+)\n.*listening on \S+:(\d+)\n", re.S)
        found = self.wait_for(lambda: lines.search(self.output), "it to listen")
        self.metrics_port, self.port = map(int, found.groups())

    def health(self):
        return request(self.metrics_port, "GET", "/health")[0]

    def metric(self, name, **labels):
        text = request(self.metrics_port, "GET", "/metrics")[1].decode()
        samples = (it for family in text_string_to_metric_families(text) for it in family.samples)
        named = (it for it in samples if it.name == f"fiscalhook_{name}")
        return sum(it.value for it in named if labels.items() <= it.labels.items())

    def wait_for_attempts(self, count, **labels):
        self.wait_for(lambda: self.metric("attempts_total", **labels) >= count, f"{labels}")


def one_route(store, url, *options, provider=("--provider", "emissornfe"), **env):
    ports = ["--listen", 0, "--metrics", 0]
    route = [*provider, "--environment", "homologation", "--store", store, "--forward", url]
    return Relay(*route, *ports, *options, **env)


def forwarded(app, secret=FORWARD_SECRET):
    """The events that reached a sink. Each signature must hold."""
    return [Webhook(secret).verify(body, dict(headers)) for headers, body in app.requests]

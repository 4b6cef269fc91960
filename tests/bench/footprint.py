"""Measures memory: each language's growth, and the sender's peak under a long backlog."""

import json
import re
import sys
import time
from pathlib import Path

import fill
from support.command import Platform
from support.examples import PHP
from support.servers import run
from support.sinks import sink

SCRIPTS = Path(__file__).parent / "memory"
LANGUAGES = {
    "Python": [sys.executable, SCRIPTS / "grow.py"],
    "Node": ["node", SCRIPTS / "grow.js"],
    "PHP": [*PHP, SCRIPTS / "grow.php"],
}


def row(label, kilobytes, limit):
    megabytes = int(kilobytes) / 1024
    return [label, f"{megabytes:.1f}", f"< {limit}{'' if megabytes < limit else ', **missed**'}"]


def sender_peak(store, sample):
    with sink() as receiver:
        with Platform(store, "--allow-loopback") as platform:
            webhook = platform.register(receiver.url, ativo=False)
            platform.publish(**json.loads(sample))
        fill.with_due_deliveries(store, 1_000_000)
        with Platform(store, "--allow-loopback") as platform:
            platform.call("PATCH", f"/webhooks/{webhook['id']}", {"ativo": True})
            time.sleep(15)
            status = Path(f"/proc/{platform.popen.pid}/status").read_text()
        assert len(receiver.requests) > 1000, "the sender is stuck"
    return re.search(r"VmHWM:\s*(\d+)", status)[1]


def table(sample, engines):
    yield ["What", "MB", "Target"]
    for language, command in LANGUAGES.items():
        verifying, handling = run(*command, engines["SQLite"]()).split()
        yield row(f"{language}: growth over a million verifications", verifying, 10)
        yield row(f"{language}: growth over 100,000 handled events", handling, 10)
    for engine, new_store in engines.items():
        peak = sender_peak(new_store(), sample)
        yield row(f"`serve` on {engine}: peak, sending from a backlog of a million", peak, 100)

"""Measures memory: each language's growth, a worker's, and the sender's peak under a backlog."""

import json
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fill
from shrink import shrunk
from support.command import Platform
from support.examples import PHP
from support.servers import run
from support.sinks import sink

# They read RssAnon. The whole resident set falls when the kernel drops pages of mapped files, which
# could hide a leak.
SCRIPTS = Path(__file__).parent / "memory"
LANGUAGES = {"Python": ([sys.executable], "py"), "Node": (["node"], "js"), "PHP": (PHP, "php")}
IN_MEMORY = Path("/dev/shm")
# An event's row and index entries, and its copy in the log while the store is filled.
BYTES_PER_EVENT = 3000


def run_script(name, language, *arguments):
    interpreter, extension = LANGUAGES[language]
    return run(*interpreter, SCRIPTS / f"{name}.{extension}", *arguments)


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
    for language in LANGUAGES:
        verifying, handling = run_script("grow", language, engines["SQLite"]()).split()
        yield row(f"{language}: growth over a million verifications", verifying, 10)
        yield row(f"{language}: growth over 100,000 handled events", handling, 10)
    for engine, new_store in engines.items():
        peak = sender_peak(new_store(), sample)
        yield row(f"`serve` on {engine}: peak, sending from a backlog of a million", peak, 100)


def worker_table(sample, directory):
    """Nothing is timed, so the workers run side by side, and in memory if there is room."""
    warm_up, count = shrunk(100_000), shrunk(1_000_000)
    needed = len(LANGUAGES) * (warm_up + count) * BYTES_PER_EVENT
    if IN_MEMORY.is_dir() and shutil.disk_usage(IN_MEMORY).free > needed:
        directory = IN_MEMORY

    def growth(language):
        with tempfile.TemporaryDirectory(dir=directory) as own:
            store = fill.with_waiting_events(f"{own}/inbox.db", sample, warm_up + count)
            kilobytes = run_script("work", language, store, warm_up, count)
        return row(f"{language}: a worker's growth over {count:,} events", kilobytes, 10)

    with ThreadPoolExecutor() as threads:
        return [["What", "MB", "Target"], *threads.map(growth, LANGUAGES)]

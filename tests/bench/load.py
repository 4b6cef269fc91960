"""Puts each example under wrk, on its webhook route and on an empty one."""

import statistics
import sys
import tempfile
import uuid
from pathlib import Path

from support.deliveries import SECRET, signature
from support.examples import EXAMPLES, INSTALLED, PHP
from support.processes import Process, free_port
from support.servers import run

WEB = Path(__file__).parent / "web"
ROUNDS, SECONDS, EVENTS = 3, 3, 20_000


def command(name, port):
    return {
        "flask": [
            sys.executable, "-m", "gunicorn", "--workers=2", f"--bind=127.0.0.1:{port}",
            f"--pythonpath={WEB}", "flask_app:app",
        ],
        "express": ["node", WEB / "express.js"],
        "php": [*PHP, "-q", "-S", f"127.0.0.1:{port}", WEB / "router.php"],
    }[name]  # fmt: skip


def wrk(url, requests):
    """Returns the number of requests, their rate, and their 99th percentile in milliseconds."""
    report = run(
        "wrk",
        "-t1",
        "-c8",
        "--timeout=10s",
        f"-d{SECONDS}",
        "-s",
        WEB / "post.lua",
        url,
        "--",
        requests,
    )
    count, microseconds, p99, errors = map(float, report.splitlines()[-1].split())
    assert errors == 0, report
    return count, count / microseconds * 1e6, p99 / 1000


def write_new_events(path, sample):
    names = (uuid.uuid4().hex[:16].encode() for _ in range(EVENTS))
    bodies = (sample.replace(b"cb71def7-68e6-46", it).replace(b"PED-1007", it) for it in names)
    path.write_bytes(b"".join(signature(body).encode() + b" " + body + b"\n" for body in bodies))


def row(name, sample, data):
    port, requests = free_port(), data / "requests"
    env = {"WEBHOOK_SECRET": SECRET, "NFE_ENVIRONMENT": "any", "DATA_DIR": data, "PORT": port}
    env |= {"HOME": data, "PHP_CLI_SERVER_WORKERS": 2}
    new, duplicate, empty = [], [], []
    with Process(command(name, port), env, cwd=INSTALLED / name) as app:
        app.wait_for_port(port)
        for _ in range(1 + ROUNDS):
            write_new_events(requests, sample)
            empty.append(wrk(f"http://127.0.0.1:{port}/empty", requests))
            new.append(wrk(f"http://127.0.0.1:{port}/hooks/emissornfe", requests))
            handled = int(new[-1][0])
            assert handled < EVENTS, "wrk ran out of new events"
            requests.write_bytes(b"".join(requests.read_bytes().splitlines(True)[:handled]))
            duplicate.append(wrk(f"http://127.0.0.1:{port}/hooks/emissornfe", requests))
    medians = (map(statistics.median, zip(*it[1:], strict=True)) for it in (empty, duplicate, new))
    return [f"`{name}`", *(f"{rate:,.0f}/s, p99 {p99:.1f} ms" for _, rate, p99 in medians)]


def table(sample):
    yield ["Example", "Empty route", "A duplicate", "A new event, and its order"]
    for name in EXAMPLES:
        with tempfile.TemporaryDirectory(dir=INSTALLED) as data:
            yield row(name, sample, Path(data))

"""Runs the benchmark's parts, all or those named, and prints their tables. Use `make bench`."""

import contextlib
import json
import os
import sys
import tempfile
import uuid
from pathlib import Path

import chart
import console
import fill
import footprint
import load
import pymysql
import ratios
import reports
import scheme_cases
from bodies import write_bodies
from shrink import SHRINK, shrunk
from support import ROOT
from support.command import BINARY
from support.examples import PHP
from support.servers import PASSWORD, MariaDb, Postgres, Redis, new_database, run

HERE, OUTPUT = Path(__file__).parent, ROOT / "build/bench"
RUST = OUTPUT / "fiscalhook-bench"


def races(*commands):
    lines = (line for command in commands for line in run(*command).splitlines())
    return {race["race"]: race["seconds"] for race in map(json.loads, lines)}


@contextlib.contextmanager
def with_mariadb(engines):
    """Only some parts take it: it has no sender, and most of `fill` cannot write its queue."""

    def new_store():
        name = f"test_{uuid.uuid4().hex}"
        login = {"host": "127.0.0.1", "port": server.port, "user": "test", "password": PASSWORD}
        with pymysql.connect(**login) as connection:
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return f"{server.url.rpartition('/')[0]}/{name}"

    with MariaDb() as server:
        yield {**engines, "MariaDB": new_store}


def verify(bodies, _):
    results = races(
        [sys.executable, HERE / "verify.py", *bodies],
        ["node", HERE / "verify.js", *bodies],
        [*PHP, HERE / "verify.php", *bodies],
    )
    chart.draw(results, OUTPUT / "performance.svg")
    return ratios.table(ratios.verifying(), results)


def schemes(bodies, _):
    cases = scheme_cases.write(bodies[0].with_name("cases.json"))
    results = races(
        [sys.executable, HERE / "schemes.py", cases],
        ["node", HERE / "schemes.js", cases],
        [*PHP, HERE / "schemes.php", cases],
    )
    return ratios.table(ratios.slowest_of_each_scheme(scheme_cases.PROVIDERS, results), results)


def worker(bodies, engines):
    new_store = engines["PostgreSQL"]
    results = races(
        ["node", HERE / "worker.js", bodies[0], new_store(), new_store()],
        [sys.executable, HERE / "worker.py", bodies[0], new_store(), new_store()],
    )
    return ratios.table(ratios.working(), results)


def stores(bodies, engines):
    with Redis() as redis, with_mariadb(engines) as all_engines:
        sql = ([RUST, "stores", bodies[0], new_store()] for new_store in all_engines.values())
        return ratios.table(ratios.storing(), races(*sql, [RUST, "redis", bodies[0], redis.url]))


def backlog(bodies, engines):
    results = {}
    with with_mariadb(engines) as all_engines:
        for new_store in all_engines.values():
            results |= races(
                [RUST, "backlog", bodies[0], new_store(), new_store()],
                [RUST, "obstacles", bodies[0], *(new_store() for _ in range(5))],
            )
    return ratios.table(ratios.backlogs(), results)


def growth(bodies, engines):
    results = {}
    for new_store in engines.values():
        small, large = (
            fill.with_done_events(new_store(), bodies[0].read_bytes(), count)
            for count in (1000, shrunk(1_000_000))
        )
        os.sync()
        results |= races([RUST, "growth", bodies[0], small, large])
    return ratios.table(ratios.storing(), results)


def sender(bodies, engines):
    commands = []
    for new_store in engines.values():
        commands.append([RUST, "sender", bodies[0], new_store()])
        commands.append([RUST, "hanging", bodies[0], new_store(), new_store()])
    return ratios.table(ratios.sending(), races(*commands))


def relay(bodies, engines):
    results = races([RUST, "relay", bodies[0], engines["SQLite"](), BINARY])
    ratio = ratios.Ratio(
        "SQLite: the relay, 64 senders / bare insert", "relay", "relay", "bare", 0.25
    )
    peak = results["relay peak kB"] / 1024
    memory = [
        "Its peak memory",
        f"{peak:.0f} MB",
        "",
        "",
        "",
        "< 50" + ", **missed**" * (peak >= 50),
    ]
    return [*ratios.table([ratio], results), memory]


def pages(bodies, engines):
    with with_mariadb(engines) as all_engines:
        return console.table(bodies[0].read_bytes(), all_engines)


PARTS = {
    "verify": verify,
    "schemes": schemes,
    "worker": worker,
    "stores": stores,
    "backlog": backlog,
    "sender": sender,
    "relay": relay,
    "web": lambda bodies, _: load.table(bodies[0].read_bytes()),
    "growth": growth,
    "reports": lambda bodies, engines: reports.table(bodies[0].read_bytes(), engines),
    "console": pages,
    "memory": lambda bodies, engines: footprint.table(bodies[0].read_bytes(), engines),
    "worker-memory": lambda bodies, _: footprint.worker_table(bodies[0].read_bytes(), OUTPUT),
}


def main(names):
    if not set(names) <= set(PARTS):
        sys.exit(f"the parts are: {' '.join(PARTS)}")
    if SHRINK > 1:
        print(f"A trial: counts are divided by {SHRINK}, whatever the labels say.")
    os.environ["NODE_PATH"] = str(OUTPUT / "node_modules")
    for name in names or PARTS:
        # Not in /tmp, which may be in memory, where a sync costs nothing.
        with tempfile.TemporaryDirectory(dir=OUTPUT) as directory, Postgres() as postgres:
            engines = {
                "SQLite": lambda: f"{directory}/{uuid.uuid4()}.db",
                "PostgreSQL": lambda: new_database(postgres.url),
            }
            head, *rows = PARTS[name](write_bodies(Path(directory)), engines)
        lines = [f"| {' | '.join(row)} |" for row in (head, *rows)]
        lines.insert(1, "|---" * len(head) + "|")
        print(f"\n## {name}\n", *lines, sep="\n", flush=True)


main(sys.argv[1:])

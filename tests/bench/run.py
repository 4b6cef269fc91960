"""Runs the benchmark's parts, all or those named, and prints their tables. Use `make bench`."""

import json
import os
import sys
import tempfile
import uuid
from pathlib import Path

import chart
import fill
import footprint
import load
import ratios
import reports
import scheme_cases
from bodies import write_bodies
from support import ROOT
from support.examples import PHP
from support.servers import Postgres, Redis, new_database, run

HERE, OUTPUT = Path(__file__).parent, ROOT / "build/bench"
RUST = OUTPUT / "fiscalhook-bench"


def races(*commands):
    lines = (line for command in commands for line in run(*command).splitlines())
    return {race["race"]: race["seconds"] for race in map(json.loads, lines)}


def verify(bodies, _):
    os.environ["NODE_PATH"] = str(OUTPUT / "node_modules")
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


def stores(bodies, engines):
    with Redis() as redis:
        sql = ([RUST, "stores", bodies[0], new_store()] for new_store in engines.values())
        return ratios.table(ratios.storing(), races(*sql, [RUST, "redis", bodies[0], redis.url]))


def growth(bodies, engines):
    results = {}
    for new_store in engines.values():
        command = [RUST, "growth", bodies[0]]
        for count in (1000, 100_000, 1_000_000):
            command += [count, fill.with_done_events(new_store(), bodies[0].read_bytes(), count)]
        os.sync()
        results |= races(command)
    return ratios.table(ratios.storing(), results)


def sender(bodies, engines):
    commands = []
    for new_store in engines.values():
        commands.append([RUST, "sender", bodies[0], new_store()])
        commands.append([RUST, "hanging", bodies[0], new_store(), new_store()])
    return ratios.table(ratios.sending(), races(*commands))


PARTS = {
    "verify": verify,
    "schemes": schemes,
    "stores": stores,
    "sender": sender,
    "web": lambda bodies, _: load.table(bodies[0].read_bytes()),
    "growth": growth,
    "reports": lambda bodies, engines: reports.table(bodies[0].read_bytes(), engines),
    "memory": lambda bodies, engines: footprint.table(bodies[0].read_bytes(), engines),
}


def main(names):
    if not set(names) <= set(PARTS):
        sys.exit(f"the parts are: {' '.join(PARTS)}")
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

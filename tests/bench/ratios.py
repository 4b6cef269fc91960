"""What the benchmark reports: each ratio of two contenders in a race, and its target."""

import statistics
from dataclasses import dataclass

SIZES = {760: "760 B", 16384: "16 KiB", 262144: "256 KiB"}
ENGINES = {"sqlite": "SQLite", "postgres": "PostgreSQL", "mysql": "MariaDB"}


@dataclass(frozen=True)
class Ratio:
    """With `at_most` it is our time over theirs. Otherwise it is our rate over theirs."""

    label: str
    race: str
    ours: str
    theirs: str
    at_least: float | None = None
    at_most: float | None = None

    def rounds(self, seconds):
        pairs = zip(seconds[self.ours], seconds[self.theirs], strict=True)
        return [ours / theirs if self.at_most else theirs / ours for ours, theirs in pairs]

    def row(self, seconds):
        low, median, high = statistics.quantiles(self.rounds(seconds), n=4)
        if self.at_most:
            target, is_met = f"≤ {self.at_most}", median <= self.at_most
        else:
            target, is_met = f"≥ {self.at_least}", median >= (self.at_least or 0)
        times = [statistics.median(seconds[name]) * 1e6 for name in (self.ours, self.theirs)]
        return [
            self.label,
            *(f"{time:,.2f}" if time < 20 else f"{time:,.0f}" for time in times),
            f"{median:.2f} {'time' if self.at_most else 'rate'}",
            f"{low:.2f} to {high:.2f}",
            f"{target}{'' if is_met else ', **missed**'}" if self.at_most or self.at_least else "",
        ]


def verifying():
    """The floors apply to the sample note. In PHP, the plain snippet is the one by hand."""
    floors = {
        "Python": {"Stripe": 6, "by hand": 1},
        "Node": {"Stripe": 2, "by hand": 1},
        "PHP": {"plain": 3},
    }
    for language, peers in floors.items():
        for size, name in SIZES.items():
            race = f"{language.lower()} {size}"
            for peer, floor in peers.items():
                label = f"{language} / {peer}, {name}"
                yield Ratio(label, race, "fiscalhook", peer.lower(), floor if size == 760 else None)
            label = f"{language} with `data` / plain, {name}"
            yield Ratio(label, race, "fiscalhook with data", "plain")


def slowest_of_each_scheme(providers, results):
    def lead(race):
        return statistics.median(results[race]["plain"]) / statistics.median(
            results[race]["fiscalhook"]
        )

    for language in ("Python", "Node", "PHP"):
        for scheme in dict.fromkeys(scheme for scheme, *_ in providers.values()):
            races = [f"{language.lower()} {it}" for it in providers if providers[it][0] == scheme]
            race = min(races, key=lead)
            yield Ratio(
                f"{language} / plain, {scheme} (`{race.split()[1]}`)",
                race,
                "fiscalhook",
                "plain",
                1,
            )


def working():
    jobs = {
        "store": ("storing, one caller", 1.5),
        "empty": ("draining, empty handlers", 1.5),
        "slow": ("draining, 50 ms handlers", 0.9),
    }
    for job, (name, target) in jobs.items():
        yield Ratio(f"Node / graphile-worker: {name}", f"node {job}", "fiscalhook", "peer", target)
    for job in ("empty", "slow"):
        label = f"Node / graphile-worker with batching: {jobs[job][0]}"
        yield Ratio(label, f"node {job}", "fiscalhook", "batching peer")
    for job, (name, _) in jobs.items():
        yield Ratio(f"Python / procrastinate: {name}", f"python {job}", "fiscalhook", "peer")


def storing():
    operations = {
        "put": "`put`",
        "put together": "`put` from 64 callers",
        "one slot": "one slot draining",
        "slots": "16 slots draining",
        "inline": "claim and complete",
    }
    for race, engine in ENGINES.items():
        for ours, name in operations.items():
            # On PostgreSQL the worker is judged against graphile-worker instead.
            target = 1 if ours == "slots" and race != "postgres" else None
            yield Ratio(f"{engine}: {name} / bare insert", race, ours, "bare", target)
        for ours in ("put", "slots"):
            label = f"{engine}: {operations[ours]}, 1,000,000 / 1,000 stored"
            yield Ratio(label, f"{race} growth", f"{ours} large", f"{ours} small", at_most=1.5)
    yield Ratio("Redis: claim and complete / two round trips", "redis", "inline", "bare")


def backlogs():
    obstacles = {
        "one note": "among 10,000 of one note, stored newest first",
        "dead": "behind 10,000 dead",
        "backing off": "behind 10,000 backing off",
        "held": "behind 10,000 whose notes are held",
    }
    for race, engine in ENGINES.items():
        label = f"{engine}: 16 slots draining 50,000 / 5,000"
        yield Ratio(label, f"{race} backlog", "large", "small", at_most=1.3)
        for obstacle, name in obstacles.items():
            label = f"{engine}: `next` and `complete` {name} / small queue"
            yield Ratio(label, f"{race} {obstacle}", "crowded", "ordinary", at_most=1.5)


def sending():
    for race, engine in ENGINES.items():
        for ours in ("dispatch", "publish and dispatch"):
            yield Ratio(f"{engine}: {ours} / client alone", f"{race} sender", ours, "client")
        label = f"{engine}: p99 beside 100 hanging / alone"
        yield Ratio(label, f"{race} hanging", "beside", "alone", at_most=2)


def table(ratios, races):
    rows = [ratio.row(races[ratio.race]) for ratio in ratios if ratio.race in races]
    return [["Ours / theirs", "Ours, µs", "Theirs, µs", "Ratio", "Quartiles", "Target"], *rows]

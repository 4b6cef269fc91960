"""What the benchmark reports: each ratio of two contenders in a race, and its target."""

import statistics
from dataclasses import dataclass

SIZES = {760: "760 B", 16384: "16 KiB", 262144: "256 KiB"}
ENGINES = {"sqlite": "SQLite", "postgres": "PostgreSQL"}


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
        "Node": {"Stripe": 2.5, "by hand": 1},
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


def storing():
    for race, engine in ENGINES.items():
        operations = {
            "put": ("`put`", 0.8),
            "put together": ("`put` from 64 callers", 4 if race == "sqlite" else 2),
            "drain": ("one worker draining", 0.4),
            "inline": ("claim and complete", 0.4),
        }
        for ours, (name, target) in operations.items():
            yield Ratio(f"{engine}: {name} / bare insert", race, ours, "bare", target)
        yield Ratio(f"{engine}: `next` and `complete` / bare insert", race, "next", "bare")
        for ours, (name, _) in operations.items():
            for count in (100_000, 1_000_000):
                label = f"{engine}: {name}, {count:,} / 1,000 stored"
                yield Ratio(label, f"{race} growth", f"{ours} {count}", f"{ours} 1000", at_most=1.5)
    yield Ratio("Redis: claim and complete / two round trips", "redis", "inline", "bare", 0.7)


def sending():
    for race, engine in ENGINES.items():
        for ours in ("dispatch", "publish and dispatch"):
            yield Ratio(f"{engine}: {ours} / client alone", f"{race} sender", ours, "client", 0.25)
        label = f"{engine}: p99 beside 100 hanging / alone"
        yield Ratio(label, f"{race} hanging", "beside", "alone", at_most=2)


def table(ratios, races):
    rows = [ratio.row(races[ratio.race]) for ratio in ratios if ratio.race in races]
    return [["Ours / theirs", "Ours, µs", "Theirs, µs", "Ratio", "Quartiles", "Target"], *rows]

import pytest

from soak.cluster import ENGINES
from soak.run import soak


@pytest.mark.parametrize("engine", ENGINES)
def test_a_small_run_keeps_every_promise(engine):
    problems, tally = soak(engine, 1500, seed=1, faults=6)
    assert problems == []
    assert tally["handled"] + tally["stale"] == 1500
    seen = "stale, failures, resends, dispatcher crashes, forked children, damaged rows mended"
    assert [what for what in [*seen.split(", "), "handlers side by side"] if not tally[what]] == []


@pytest.mark.parametrize(
    ("broken", "noticed"),
    [
        ("", set()),
        ("dedup", {"handled again", "wrong state", "out of order", "two handlers at once"}),
        ("order", {"wrong state", "effect not once"}),
        ("first_time", {"effect not once"}),
        ("status", {"lost"}),
    ],
)
def test_the_checker_notices_a_missing_safeguard(broken, noticed):
    problems, _ = soak("sqlite", 500, seed=1, faults=0, shops=[("python", False, broken)])
    names = {name for name, _ in problems}
    assert names >= noticed
    assert bool(names) == bool(broken)

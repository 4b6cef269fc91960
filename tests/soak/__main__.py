import argparse
import math
import sys
import time

from .cluster import ENGINES
from .run import soak

parser = argparse.ArgumentParser(prog="make soak")
parser.add_argument("--events", type=int, required=True, help="shared equally among the engines")
parser.add_argument("--seed", type=int, required=True)
arguments = parser.parse_args()

count = math.ceil(arguments.events / len(ENGINES))
faults = min(max(count // 1000, 6), 120)
for engine in ENGINES:
    started = time.monotonic()
    problems, tally = soak(engine, count, arguments.seed, faults=faults)
    counts = ", ".join(f"{number} {what}" for what, number in sorted(tally.items()))
    print(f"{engine}: {count} events in {time.monotonic() - started:.0f} s: {counts}", flush=True)
    for name, example in problems[:20]:
        print(f"  {name}: {example}")
    if problems:
        sys.exit(f"{len(problems)} problems")
print("Every event was handled or rightly stale, every effect happened once, every note is right.")

"""Prints how many kB a worker grows by. Takes a store, and how many events warm up and follow."""

import itertools
import re
import sys
from pathlib import Path

import fiscalhook

store, warm_up, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
hooks = fiscalhook.Receiver(
    "emissornfe", "whsec_only_for_tests", store=store, environment="any", deferred=True
)
numbers, resident = itertools.count(1), []


# It measures while the worker runs, since a worker that returns may free what it had piled up.
@hooks.on("*")
def handle(event):
    assert event.data
    if next(numbers) in (warm_up, warm_up + count):
        status = Path("/proc/self/status").read_text()
        resident.append(int(re.search(r"RssAnon:\s*(\d+)", status)[1]))


assert hooks.work(concurrency=16, until_idle=True).handled == warm_up + count
before, after = resident
print(after - before)

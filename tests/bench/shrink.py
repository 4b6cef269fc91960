"""`BENCH_SHRINK=10` divides the counts of the store and worker parts by ten, for a quick trial."""

import math
import os

SHRINK = int(os.environ.get("BENCH_SHRINK", "1"))


def shrunk(count):
    return math.ceil(count / SHRINK)

"""How long an operator's calls take with a million events stored."""

import statistics
import timeit
from functools import partial

import fill

import fiscalhook

TARGET_MS = 50
# Each is a change to a store of done events.
STORES = {
    "done, expiring over 35 days": "expires_at = expires_at - position * 3000",
    "waiting": "state = 0",
    "dead": "state = 2",
}


def row(name, call):
    took = statistics.median(timeit.repeat(call, number=1, repeat=21)) * 1000
    return [name, f"{took:.1f}", f"< {TARGET_MS}{'' if took < TARGET_MS else ', **missed**'}"]


def table(body, engines):
    rows = [["Among a million events", "Median, ms", "Target"]]
    for engine, new_store in engines.items():
        store = fill.with_done_events(new_store(), body, 1_000_000)
        inbox = fiscalhook.Inbox(store)
        assert len(inbox.history("PED-2007")) == 3
        rows.append(row(f"{engine}: `history()`", partial(inbox.history, "PED-2007")))
        erasing = timeit.timeit(partial(inbox.erase, "PED-2007"), number=1) * 1000
        rows.append([f"{engine}: `erase()` of one note, once", f"{erasing:.0f}", ""])
        for name, change in STORES.items():
            fill.execute(store, f"UPDATE fiscalhook_events SET {change};")
            rows.append(row(f"{engine}: `counts()`, all {name}", inbox.counts))
    return rows

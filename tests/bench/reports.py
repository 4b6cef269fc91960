"""How long `Inbox.counts()` takes with a million events stored."""

import statistics
import timeit

import fill

import fiscalhook

TARGET_MS = 50
# Each is a change to a store of done events.
STORES = {
    "done, expiring over 35 days": "expires_at = expires_at - position * 3000",
    "waiting": "state = 0",
    "dead": "state = 2",
}


def table(body, engines):
    rows = [["`counts()` of a million events", "Median, ms", "Target"]]
    for engine, new_store in engines.items():
        store = fill.with_done_events(new_store(), body, 1_000_000)
        for name, change in STORES.items():
            fill.execute(store, f"UPDATE fiscalhook_events SET {change};")
            times = timeit.repeat(fiscalhook.Inbox(store).counts, number=1, repeat=21)
            took = statistics.median(times) * 1000
            verdict = "" if took < TARGET_MS else ", **missed**"
            rows.append([f"{engine}: {name}", f"{took:.1f}", f"< {TARGET_MS}{verdict}"])
    return rows

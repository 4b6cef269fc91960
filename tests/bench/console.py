"""How long the console's pages take with a million events stored."""

import statistics
import timeit
from functools import partial

import fill
from shrink import shrunk
from support import command
from support.console import Console

TARGET_MS = 200
# The state of event `n`, and how many accounts share the events.
STORES = {
    "all dead, one account": ("2", 1),
    "all overdue, 100,000 accounts": ("0", 100_000),
    "overdue, dead and done, 1,000 accounts": ("n % 3 + sign(n % 3)", 1000),
}


def median_ms(console, path):
    assert console.ask(path).status == 200
    return statistics.median(timeit.repeat(partial(console.ask, path), number=1, repeat=11)) * 1000


def row(name, store):
    with Console(store) as console:
        event = console.sign_in().search("PED-17").links("/event")[0]
        paths = ["/", "/account?name=shop-0", "/note?ref=+ped-17", event]
        times = [median_ms(console, path) for path in paths]
    verdict = f"< {TARGET_MS}{'' if max(times) < TARGET_MS else ', **missed**'}"
    return [name, *(f"{took:.0f}" for took in times), verdict]


def table(body, engines):
    rows = [["A million events, median ms", "Overview", "Account", "Search", "Event", "Target"]]
    for engine, new_store in engines.items():
        for name, shape in STORES.items():
            store = new_store()
            command.fiscalhook("migrate", "--store", store)
            fill.with_accounts(store, body, shrunk(1_000_000), *shape)
            rows.append(row(f"{engine}: {name}", store))
    return rows

"""Compares a shop's database with the plan. It uses nothing of fiscalhook."""

import contextlib
import sqlite3
from collections import Counter

# The most handlers that one fault can cut short at a shop: its two webhooks' attempts in flight.
RERUNS_PER_FAULT = 64


def check(events, database, faults, lease):
    """Returns the broken promises, as pairs of a name and an example, and some counts."""
    with contextlib.closing(sqlite3.connect(database)) as shop:
        runs = Counter(id for (id,) in shop.execute("SELECT id FROM runs"))
        fresh = {id for (id,) in shop.execute("SELECT id FROM runs WHERE NOT stale")}
        effects = Counter(id for (id,) in shop.execute("SELECT id FROM effects"))
        notes = dict(shop.execute("SELECT ref, type FROM notes"))
        spans = shop.execute("SELECT started, ended, ref FROM runs ORDER BY started").fetchall()

    problems = [("invented", id) for id in set(runs) - {event.id for event in events}]
    reruns = 0
    for event in events:
        if not runs[event.id]:
            problems.append(("lost", event.id))
        elif event.is_last and event.id not in fresh:
            problems.append(("wrongly stale", event.id))
        if effects[event.id] != (event.id in fresh):
            problems.append(("effect not once", f"{event.id}: {effects[event.id]} times"))
        if event.is_last and notes.get(event.ref) != event.type:
            problems.append(("wrong state", f"{event.ref}: {notes.get(event.ref)}"))
        reruns += max(0, runs[event.id] - 1 - (event.failure == "after"))
    if reruns > faults * RERUNS_PER_FAULT:
        problems.append(("handled again", f"{reruns} times after {faults} faults"))
    together, of_one_note = overlaps(spans, lease)
    problems += [("two handlers at once", ref) for ref in of_one_note]
    counts = Counter(handled=len(fresh), stale=len(runs) - len(fresh), reruns=reruns)
    return problems, counts + Counter({"handlers side by side": together})


def overlaps(spans, lease):
    """How many handlers began during another, and the notes of which two ran at once.

    A handler that is still running when its lease ends may be overtaken. Its lease began a little
    before it did, so half of the lease is what it is sure to have.
    """
    running, together, of_one_note = [], 0, []
    for started, ended, ref in spans:
        running = [(until, other) for until, other in running if until > started]
        together += bool(running)
        of_one_note += [ref for _, other in running if other == ref]
        running.append((min(ended, started + lease / 2 * 1e9), ref))
    return together, of_one_note

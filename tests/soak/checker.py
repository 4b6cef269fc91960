"""Compares a shop's database with the plan. It uses nothing of fiscalhook."""

import contextlib
import sqlite3
from collections import Counter

# The most handlers that one fault can cut short at a shop: its two webhooks' attempts in flight.
RERUNS_PER_FAULT = 64


def check(events, database, faults, lease):
    """Returns the broken promises, as pairs of a name and an example, and some counts."""
    with contextlib.closing(sqlite3.connect(database)) as shop:
        runs = Counter(name for (name,) in shop.execute("SELECT name FROM runs"))
        in_order = shop.execute("SELECT name FROM runs WHERE NOT stale ORDER BY rowid").fetchall()
        effects = Counter(name for (name,) in shop.execute("SELECT name FROM effects"))
        notes = dict(shop.execute("SELECT ref, kind FROM notes"))
        spans = shop.execute("SELECT started, ended, ref FROM runs ORDER BY started").fetchall()

    planned, fresh = {event.name: event for event in events}, {name for (name,) in in_order}
    problems = [("invented", name) for name in set(runs) - set(planned)]
    reruns = 0
    for name, event in planned.items():
        if not runs[name]:
            problems.append(("lost", name))
        elif event.is_last and name not in fresh:
            problems.append(("wrongly stale", name))
        if effects[name] != (name in fresh):
            problems.append(("effect not once", f"{name}: {effects[name]} times"))
        if event.is_last and notes.get(event.ref) != event.kind:
            problems.append(("wrong state", f"{event.ref}: {notes.get(event.ref)}"))
        # With no id, an unsettled state's second copy may be a second occurrence.
        arrivals = 1 if event.has_id or event.is_settled else event.copies
        reruns += max(0, runs[name] - arrivals - (event.failure == "after"))
    if reruns > faults * RERUNS_PER_FAULT:
        problems.append(("handled again", f"{reruns} times after {faults} faults"))
    late = out_of_order(planned[name] for (name,) in in_order if name in planned)
    problems += [("out of order", name) for name in late]
    together, of_one_note = overlaps(spans, lease)
    problems += [("two handlers at once", ref) for ref in of_one_note]
    counts = Counter(handled=len(fresh), stale=len(runs) - len(fresh), reruns=reruns)
    return problems, counts + Counter({"handlers side by side": together})


def out_of_order(handled):
    """The events that were handled as fresh after a later one of their note."""
    latest = {}
    for event in handled:
        if event.step < latest.setdefault(event.ref, event.step):
            yield event.name
        latest[event.ref] = max(latest[event.ref], event.step)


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

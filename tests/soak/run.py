"""One run on one engine."""

import itertools
import tempfile
import time
from collections import Counter
from multiprocessing.pool import ThreadPool
from pathlib import Path
from random import Random

from support.probes import LANGUAGES

from . import checker, plan
from .cluster import Cluster
from .poster import Poster
from .shop import LEASE, Shop

EVERY_SHOP = [*itertools.product(LANGUAGES, (False, True)), ("relay", True)]
PUBLISHERS = 16
LATE_COPIES = 100


def soak(engine, count, seed, *, faults, shops=EVERY_SHOP):
    """Returns the checker's problems, and counts of what happened."""
    random, tally, problems = Random(seed), Counter(), []
    events = plan.make(random, count, len(shops))
    copies = plan.shuffled(random, events)
    deadline = time.monotonic() + 300 + count / 20
    with tempfile.TemporaryDirectory() as directory, Cluster() as cluster, Poster() as poster:
        cluster.start(engine, Path(directory))
        shops = [Shop(cluster, *shop) for shop in shops]

        def publish(event_and_copy):
            event, copy = event_and_copy
            if event.provider == "emissornfe":
                cluster.call(shops[event.site].name, "POST", "/events", event.body(copy))
            else:
                poster.post(shops[event.site].port, event.provider, event.body(copy))

        def settle():
            while not (poster.is_idle and all(shop.is_settled() for shop in shops)):
                damage(shops)
                for service in cluster.services:
                    service.check_alive()
                if time.monotonic() > deadline:
                    raise TimeoutError("some events are still on their way")
                time.sleep(0.5)

        # Faults come at even steps through the events, while the publishers carry on.
        roles = ["receiver", "worker", "dispatcher", "receiver", "worker", "database"]
        roles = itertools.cycle(roles if cluster.server else roles[:3])
        steps = {len(copies) * (n + 1) // (faults + 1): next(roles) for n in range(faults)}
        with ThreadPool(PUBLISHERS) as pool:
            for accepted, _ in enumerate(pool.imap(publish, copies)):
                if role := steps.get(accepted):
                    crash(cluster, role, random)
                    tally[f"{role} crashes"] += 1
                if accepted >= count // 2 and accepted % 50 == 0:
                    damage(shops)

        settle()
        # Late duplicates, of events that are long done.
        for event in events[:LATE_COPIES]:
            if event.is_settled:
                publish((event, 2))
        for shop in shops:
            for delivery in shop.deliveries(shop.webhooks[0], "entregue")["data"]:
                shop.resend(shop.webhooks[0], delivery)
        settle()
        problems += [("refused", reply) for reply in poster.refusals]
        for site, shop in enumerate(shops):
            own = [event for event in events if event.site == site]
            found, counts = checker.check(own, shop.database, faults, LEASE)
            forked, stuck = shop.children()
            found += [("a forked child is stuck", f"{stuck} of {forked}")] * bool(stuck)
            tally += Counter({"forked children": forked, "damaged rows mended": shop.mended})
            problems += [(name, f"{shop.name}: {example}") for name, example in found]
            tally += counts + Counter(resends=len(shop.resent))
    return problems, tally + Counter(failures=sum(bool(event.failure) for event in events))


def damage(shops):
    for shop in shops:
        if shop.deferred and not shop.damaged:
            shop.damage_a_row()


def crash(cluster, role, random):
    if role == "database":
        cluster.server.crash()
    else:
        random.choice([service for service in cluster.services if service.role == role]).crash()

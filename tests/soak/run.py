"""One run on one engine."""

import itertools
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from support.probes import LANGUAGES

from . import checker, plan
from .cluster import LEASE, Cluster, Shop

EVERY_SHOP = [*itertools.product(LANGUAGES, (False, True)), ("relay", True)]
PUBLISHERS = 8


def soak(engine, count, seed, *, faults, shops=EVERY_SHOP):
    """Returns the checker's problems, and counts of what happened."""
    random, tally, problems = Random(seed), Counter(), []
    events = plan.make(random, count, len(shops))
    deadline = time.monotonic() + 300 + count / 20
    with tempfile.TemporaryDirectory() as directory, Cluster() as cluster:
        cluster.start(engine, Path(directory))
        shops = [Shop(cluster, *shop) for shop in shops]

        def publish(event):
            cluster.call(shops[event.site].name, "POST", "/events", event.envelope())

        # Faults come at even steps through the events, while the publishers carry on.
        roles = ["receiver", "worker", "dispatcher", "receiver", "worker", "database"]
        roles = itertools.cycle(roles if cluster.server else roles[:3])
        steps = {count * (n + 1) // (faults + 1): next(roles) for n in range(faults)}
        with ThreadPoolExecutor(PUBLISHERS) as pool:
            for accepted, _ in enumerate(pool.map(publish, events)):
                if role := steps.get(accepted):
                    crash(cluster, role, random)
                    tally[f"{role} crashes"] += 1
                if accepted >= count // 2 and accepted % 50 == 0:
                    damage(shops)

        for shop in shops:
            settle(shop, deadline, shops)
            # Late duplicates, of events that are long done.
            for delivery in shop.deliveries(shop.webhooks[0], "entregue")["data"]:
                shop.resend(shop.webhooks[0], delivery)
        for site, shop in enumerate(shops):
            settle(shop, deadline, shops)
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


def settle(shop, deadline, shops):
    while not shop.is_settled():
        damage(shops)
        for service in shop.cluster.services:
            service.check_alive()
        if time.monotonic() > deadline:
            raise TimeoutError(f"{shop.name} still has events on their way")
        time.sleep(0.5)

"""A shop is down for two days while 200 notes change, and then catches up."""

import collections
import contextlib
import json
import random
import sqlite3
import threading
from datetime import UTC, datetime, timedelta

import pytest
from support.command import TOKEN, Platform
from support.command import fiscalhook as command
from support.deliveries import request
from support.processes import wait_until
from support.sinks import sink

import fiscalhook

CNPJ = "11222333000181"
STORIES = [
    ["authorized"],
    ["rejected"],
    ["denied"],
    ["rejected", "authorized"],
    ["authorized", "cancelled"],
    ["rejected", "authorized", "cancelled"],
]
IN_PORTUGUESE = {
    "authorized": "autorizad",
    "rejected": "rejeitad",
    "denied": "denegad",
    "cancelled": "cancelad",
}


class Shop:
    """Its handler has no guard of its own, so each run of it shows."""

    def __init__(self, provider, directory):
        self.provider, self.store = provider, directory / "hooks.db"
        self.is_up, self.lock = True, threading.Lock()
        self.orders = sqlite3.connect(":memory:", check_same_thread=False)
        self.orders.execute("CREATE TABLE orders (ref TEXT PRIMARY KEY, status TEXT, version INT)")
        self.effects = collections.Counter()

    def open(self, secret):
        self.hooks = fiscalhook.Receiver(
            self.provider, secret, store=self.store, environment="production"
        )
        self.hooks.on("*")(self.update_order)

    def update_order(self, event):
        with self.lock:
            self.effects[event.ref, event.kind] += 1
            self.orders.execute(
                """INSERT INTO orders VALUES (?, ?, ?) ON CONFLICT DO UPDATE
                SET status = excluded.status, version = excluded.version
                WHERE version < excluded.version""",
                (event.ref, event.kind, event.version),
            )

    def answer(self, headers, body):
        return self.hooks.handle(body, headers).status if self.is_up else 503


def envelope(provider, ref, kind, at):
    if provider == "emitza":
        data = {"id": f"n-{ref}", "externalId": ref, "environment": "production"}
        return {"event": f"nfe.{kind}", "createdAt": at.isoformat(), "data": data}
    word = IN_PORTUGUESE[kind]
    data = {"ref": ref, "cnpj_emitente": CNPJ, "ambiente": "producao", "status": f"{word}o"}
    return {"evento": f"nfe.{word}a", "criado_em": at.isoformat(), "dados": data}


def reconcile_all(shop, platform, refs):
    def reconcile(ref):
        path = f"/v1/nfe/n-{ref}" if shop.provider == "emitza" else f"/nfe/{ref}"
        _, note = request(platform.port, "GET", path, None, {"Authorization": f"Bearer {TOKEN}"})
        while (reply := shop.hooks.reconcile(note)).outcome == "in_progress":
            pass
        return reply.outcome

    return collections.Counter(map(reconcile, refs))


def recover(platform, webhook):
    api = f"http://127.0.0.1:{platform.port}"
    arguments = ["--provider", "emissornfe", "--api", api, "--webhook", webhook["id"], "--json"]
    return json.loads(command("recover", *arguments).stdout)["resent"]


@pytest.mark.parametrize(
    ("provider", "tools"),
    [
        ("emissornfe", {"recover"}),
        ("emissornfe", {"recover", "reconcile"}),
        ("emitza", {"reconcile"}),
    ],
    ids=["recover", "both-at-once", "reconcile"],
)
def test_every_order_ends_right_and_no_effect_is_repeated(provider, tools, tmp_path, monkeypatch):
    monkeypatch.setenv("FISCALHOOK_API_AUTHORIZATION", f"Bearer {TOKEN}")
    chance, began = random.Random(1), datetime.now(UTC) - timedelta(days=2)
    stories = {f"PED-{number}": chance.choice(STORIES) for number in range(1000, 1200)}
    # Each note has some of its events before the outage, and the rest during it.
    before, during = [], []
    for ref, story in stories.items():
        cut = chance.randint(0, len(story))
        for place, kind in enumerate(story):
            at = began + timedelta(hours=15 * (place - cut) + 1)
            (before if place < cut else during).append((ref, kind, at))

    shop = Shop(provider, tmp_path)
    options = ["--allow-loopback", "--time-scale", 1e9]
    with (
        contextlib.closing(shop.orders),
        sink(shop.answer) as server,
        Platform(tmp_path / "outbox.db", *options, provider=provider) as platform,
    ):
        webhook = platform.register(server.url)
        shop.open(webhook.get("segredo") or webhook["secret"])

        def publish(events):
            for event in events:
                assert platform.call("POST", "/events", envelope(provider, *event))[0] == 202

        for step in range(3):
            batch = [it for it in before if stories[it[0]].index(it[1]) == step]
            publish(batch)
            wait_until(lambda b=batch: all(shop.effects[it[:2]] for it in b), "the early events")
        shop.is_up, delivered = False, len(server.requests)
        publish(during)
        attempts = delivered + len(during) * fiscalhook.RetrySchedule(provider).max_attempts
        wait_until(lambda: len(server.requests) >= attempts, "the provider to give up", 120)
        if "recover" in tools:
            platform.wait_for_total(webhook, "falhou", len(during))

        shop.is_up, behind = True, {ref for ref, _, _ in during}
        if tools == {"reconcile"}:
            outcomes = reconcile_all(shop, platform, stories)
            assert outcomes == {"handled": len(behind), "duplicate": 200 - len(behind)}
        else:
            racing = threading.Thread(target=reconcile_all, args=(shop, platform, stories))
            if "reconcile" in tools:
                racing.start()
            assert recover(platform, webhook) == len(during)
            platform.wait_for_total(webhook, "entregue", len(before) + len(during))
            if "reconcile" in tools:
                racing.join()
            assert recover(platform, webhook) == 0
        assert reconcile_all(shop, platform, stories) == {"duplicate": 200}
        orders = dict(shop.orders.execute("SELECT ref, status FROM orders"))

    assert orders == {ref: story[-1] for ref, story in stories.items()}
    # Only a rejection can happen twice, so only its webhook may follow its query.
    repeated = {kind for (_, kind), count in shop.effects.items() if count > 1}
    assert repeated <= ({"rejected"} if len(tools) == 2 else set())
    inbox = fiscalhook.Inbox(shop.store)
    for ref, story in stories.items():
        assert (story[-1], "handled") in [(it.kind, it.outcome) for it in inbox.history(ref)]

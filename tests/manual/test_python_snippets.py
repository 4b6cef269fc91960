"""The Python and SQL of the reference pages that all languages share."""

import json
import sqlite3
from datetime import UTC, datetime
from functools import partial
from types import SimpleNamespace

import pytest
from support.manual import code

import fiscalhook

SECRET = "whsec_test"
CREATED_AT = datetime(2026, 10, 4, tzinfo=UTC)


def run(page, number, **names):
    names.setdefault("fiscalhook", fiscalhook)
    exec(code(f"docs/{page}.md", "python", number), names)
    return names


def receiver(**options):
    return fiscalhook.Receiver("emitza", SECRET, store=":memory:", environment="any", **options)


def authorization(**data):
    return fiscalhook.testing.delivery("emitza", "nfe.authorized", SECRET, data=data)


def event(**data):
    return fiscalhook.Verifier("emitza", SECRET).verify(*authorization(**data))


def test_a_late_authorization_downloads_its_xml_and_ships_nothing(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    shipped, downloaded = [], []
    handlers = {"ship_order": shipped.append, "download_xml": downloaded.append}
    hooks = run("receiving", 0, secret=SECRET, **handlers)["hooks"]
    for type, ref in [("cancelada", "late"), ("autorizada", "late"), ("autorizada", "usual")]:
        data = {"ref": ref, "ambiente": "producao"}
        sent = fiscalhook.testing.delivery(
            "emissornfe", f"nfe.{type}", SECRET, data=data, created_at=CREATED_AT
        )
        assert hooks.handle(*sent).status == 200
    assert [event.ref for event in shipped] == ["usual"]
    assert [event.ref for event in downloaded] == ["late", "usual"]


def test_the_version_refuses_a_late_write():
    shop = sqlite3.connect(":memory:")
    shop.execute("CREATE TABLE orders AS SELECT 'p-1' AS ref, NULL AS status, 0 AS version")
    for kind in ("rejected", "cancelled", "authorized"):
        sent = fiscalhook.testing.delivery("emitza", f"nfe.{kind}", SECRET, created_at=CREATED_AT)
        version = fiscalhook.Verifier("emitza", SECRET).verify(*sent).version
        values = {"kind": kind, "version": version, "ref": "p-1"}
        shop.execute(code("docs/receiving.md", "sql"), values)
    assert shop.execute("SELECT status FROM orders").fetchall() == [("cancelled",)]


def test_replaying_the_dead(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    inbox = fiscalhook.Inbox("hooks.db", max_attempts=1)
    inbox.put(event())
    inbox.next().fail("no such order")
    assert inbox.counts()["dead"] == 1
    run("dedup-and-inbox", 1)
    assert (inbox.counts()["dead"], inbox.counts()["due"]) == (0, 1)


def test_running_a_worker(capsys):
    hooks, other = receiver(deferred=True), receiver(deferred=True)
    for each in (hooks, other):
        each.on("*")(lambda event: 1 / int(event.ref))
        for ref in "012":
            each.handle(*authorization(externalId=ref))
    # As written, they would never return.
    hooks.work = partial(hooks.work, until_idle=True)
    library = SimpleNamespace(work=partial(fiscalhook.work, until_idle=True))
    run("worker", 0, hooks=hooks, other_hooks=other, fiscalhook=library)
    assert capsys.readouterr().out == "2 1 0\n"
    assert other.work(until_idle=True).handled == 0


def test_an_early_event_is_put_off_until_its_order_exists(capsys):
    hooks, orders = receiver(), {}
    handler = run("worker", 1, hooks=hooks, orders=orders)["mark_invoiced"]
    run("worker", 2, hooks=hooks)
    assert hooks.handle(*authorization(externalId="p-1")).status == 503
    assert capsys.readouterr().out.startswith("emitza retry_later 0.")

    orders["p-1"] = {"paid": True}
    run("testing", 0, mark_invoiced=handler)
    run("testing", 1, mark_invoiced=handler, orders=orders)
    assert [order["invoiced"] for order in orders.values()] == [True, True]


def test_an_effect_happens_once_until_its_row_is_pruned():
    connection = sqlite3.connect(":memory:")
    connection.execute(fiscalhook.first_time_schema("sqlite"))
    handle = partial(run, "transactions", 0, connection=connection, event=event())
    with pytest.raises(sqlite3.OperationalError, match="invoices"):
        handle()
    connection.execute("CREATE TABLE invoices (ref TEXT)")

    def invoices_after(days):
        connection.execute(f"UPDATE fiscalhook_seen SET seen_at = datetime('now', '-{days} days')")
        run("transactions", 1, connection=connection)
        handle()
        return connection.execute("SELECT count(*) FROM invoices").fetchone()[0]

    assert [invoices_after(days) for days in (0, 89, 91)] == [1, 1, 2]


def test_the_fiscal_month_is_the_keys_and_not_that_of_utc():
    key = "35261011222333000181550010000000071445505082"
    late = event(accessKey=key, authorizedAt="2026-10-31T22:00:00-03:00")
    assert late.note.authorized_at.month == 11
    assert run("events", 0, event=late)["fiscal_month"] == (2026, 10)


def test_reconciling_open_orders(capsys):
    hooks = receiver()
    hooks.on("authorized")(lambda event: 1 / int(event.ref))

    def fetch_note(ref):
        return json.dumps({"id": f"n-{ref}", "externalId": ref, "status": "authorized"})

    run("recovery", 0, hooks=hooks, open_orders=["0", "1", "1"], fetch_note=fetch_note)
    assert capsys.readouterr().out == "'0' must be reconciled again: handler_failed\n"
    with pytest.raises(fiscalhook.FiscalhookError, match="not one note"):
        run("recovery", 0, hooks=hooks, open_orders=["2"], fetch_note=lambda _: b"Bad Gateway")


def test_reading_a_history_and_erasing_it(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for ref in ("PED-1007", "PED-1008"):
        fiscalhook.Inbox("hooks.db").put(event(externalId=ref), account="loja-1")
    inbox = run("operations", 0)["inbox"]
    assert capsys.readouterr().out.endswith("+00:00 authorized queued 0 None\n")
    run("operations", 1, inbox=inbox)
    assert inbox.list() == inbox.history("PED-1008") == []

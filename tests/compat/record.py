"""Archives a small populated store for each schema version that has none. Use `make archive`."""

import base64
import json
import pickle
import sqlite3
import tempfile
from pathlib import Path

from support.deliveries import SECRET
from support.examples import PHP
from support.processes import wait_until
from support.servers import Redis, run
from support.sinks import sink

import fiscalhook

from . import archive
from .archive import CENTURY, STORES


def event(type, id, ref, provider="emissornfe"):
    data = {"ref": ref} if provider == "emissornfe" else {"externalId": ref}
    sent = fiscalhook.testing.delivery(
        provider, type, SECRET, id=id, data=data, created_at=1_791_129_012
    )
    return fiscalhook.Verifier(provider, SECRET).verify(*sent)


def fill_claims(store):
    """Nothing in an archive may expire, so leases and retention last a century."""
    dedup = fiscalhook.Dedup(store, retention=CENTURY, lease=CENTURY)
    done, held = event("nfe.cancelada", "inline", "P-1"), event("nfe.autorizada", "open", "P-2")
    dedup.claim(done).complete()
    dedup.claim(held)
    late = event("nfe.autorizada", "late", "P-1")
    return {"done": done.to_dict(), "in_progress": held.to_dict(), "acquired": late.to_dict()}


def fill_dedup(store):
    claims, forever = fill_claims(store), {"retention": CENTURY, "lease": CENTURY}
    inbox = fiscalhook.Inbox(store, max_attempts=1, **forever)
    inbox.put(event("nfe.rejeitada", "done", "P-3"), account="ação")
    inbox.next().complete()
    inbox.put(event("nfe.authorized", "dead", "P-4", "emitza"))
    inbox.next().fail("o ERP não respondeu")
    inbox.put(event("nfe.autorizada", "held\0'\n", "P-5"))
    inbox.next()
    inbox.put(event("nfe.pendente", "unmatched", "P-6"))
    hooks = fiscalhook.Receiver("emissornfe", SECRET, store=store, environment="any", **forever)
    hooks.on("test")(print)
    hooks.work(until_idle=True)
    fiscalhook.Inbox(store, namespace="loja-2", **forever).put(event("nfe.denegada", "due", "P-7"))
    return {"claims": claims, "entries": archive.read_inbox(store)}


def fill_outbox(store):
    def answer(_, body):
        return (500, "não".encode()) if b"refused" in body else 200

    with sink(answer) as server, archive.platform_on(store, "--time-scale", 1e6) as platform:
        live = platform.register(server.url, descricao="produção")
        filters = {"eventos": ["nfe.autorizada"], "cnpj_emitente": "11222333000181"}
        paused = platform.register(server.url, ativo=False, **filters)
        _, other = platform.call("POST", "/webhooks", {"url": server.url}, X_Account="loja-2")
        for id in ("accepted", "refused"):
            platform.publish(id=id, cnpj_emitente="11222333000181", dados={"ref": "ação"})
        wait_until(lambda: not platform.history(live, "status=pendente")["data"], "the attempts")
    # So that the history is never 30 days old.
    later = f"due_at + {CENTURY * 1000}"
    archive.query(store, f"UPDATE fiscalhook_deliveries SET due_at = {later} WHERE status > 0")
    with archive.platform_on(store) as platform:
        return {
            "webhooks": archive.read_outbox(platform),
            "secrets": {it["id"]: it["segredo"] for it in (live, paused, other)},
            "bodies": sorted({body.decode() for _, body in server.requests}),
        }


def write(path, contents):
    if not path.exists():
        path.write_text(json.dumps(contents, indent=1, ensure_ascii=False) + "\n")


def record_sql(part, fill, engine):
    with tempfile.TemporaryDirectory() as directory:
        store = archive.new_store(engine, Path(directory))
        contents, path = fill(store), archive.archive_of(store, part)
        if not path.exists():
            archive.save(store, path)
            write(path.with_suffix(".json"), contents)


def record_redis():
    with Redis() as redis:
        claims = fill_claims(redis.url)
        keys = {key: redis.call("GET", key) for key in sorted(redis.call("KEYS", "*").split())}
    write(
        STORES / f"dedup-{keys['fiscalhook:schema']}.redis.json", {"claims": claims, "keys": keys}
    )


def record_values():
    """What users keep in their own queues and databases."""
    sample = event("nfe.autorizada", "queued", "ação")
    in_php = "Fiscalhook\\Event::fromTrusted(json_decode($argv[1], true))"
    script = f"echo base64_encode(serialize({in_php}));"
    shop = sqlite3.connect(":memory:")
    shop.execute(fiscalhook.first_time_schema("sqlite"))
    fiscalhook.first_time(shop, sample, scope="invoice")
    contents = {
        "event": sample.to_dict(),
        "pickle": base64.b64encode(pickle.dumps(sample)).decode(),
        "php": run(*PHP, "-r", script, json.dumps(sample.to_dict())),
        "first_time": "\n".join(shop.iterdump()),
    }
    write(STORES / "values-1.json", contents)


STORES.mkdir(exist_ok=True)
for engine in ("sqlite", "postgres"):
    record_sql("dedup", fill_dedup, engine)
    record_sql("outbox", fill_outbox, engine)
record_sql("dedup", fill_dedup, "mysql")
record_redis()
record_values()

"""Races each newer provider's sample against its plain equivalent. Takes the file of cases."""

import base64
import hashlib
import hmac
import json
import sys
import time
from functools import partial
from pathlib import Path

import fiscalhook

ROUNDS, CALLS = 21, 2000


def token(case, body):
    return hmac.compare_digest(case["headers"][case["name"]], case["secret"])


def body_hmac(case, body):
    algorithm, _, tag = case["headers"][case["name"]].partition("=")
    return hmac.compare_digest(hmac.digest(case["key"], body, algorithm).hex(), tag.lower())


def standard(case, body):
    id, at, tags = (case["headers"][f"webhook-{it}"] for it in ("id", "timestamp", "signature"))
    tag = base64.b64encode(hmac.digest(case["key"], f"{id}.{at}.".encode() + body, "sha256"))
    is_signed = any(hmac.compare_digest(it[3:], tag.decode()) for it in tags.split())
    return is_signed and abs(time.time() - int(at)) <= 300


def plain(is_authentic, case, body):
    if not is_authentic(case, body):
        raise ValueError
    event = json.loads(body)
    id = event[case["id"]] if case["id"] else hashlib.sha256(body).hexdigest()
    note = event[case["note"]] if case["note"] else event
    return id, event[case["type"]], str(note[case["status"]])


def ours(verifier, case, body):
    event = verifier.verify(body, case["headers"])
    return event.id, event.type, event.note.status


for case in json.loads(Path(sys.argv[1]).read_text()):
    body, case["key"] = case["body"].encode(), base64.b64decode(case["key"])
    verifier = fiscalhook.Verifier(case["provider"], case["secret"], header=case["header"])
    scheme = {"token": token, "HMAC of the body": body_hmac}.get(case["scheme"], standard)
    contenders = {"fiscalhook": partial(ours, verifier), "plain": partial(plain, scheme)}
    assert len({verify(case, body) for verify in contenders.values()}) == 1
    seconds = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, verify in contenders.items():
            start = time.perf_counter()
            for _ in range(CALLS):
                verify(case, body)
            seconds[name].append((time.perf_counter() - start) / CALLS)
    print(json.dumps({"race": f"python {case['provider']}", "seconds": seconds}))

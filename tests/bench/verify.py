"""Races the ways to verify a delivery in Python. Takes the paths of the bodies."""

import hashlib
import hmac
import json
import sys
import time
from pathlib import Path

import msgspec
import stripe

import fiscalhook

SECRET = "whsec_only_for_tests"
ROUNDS = 41

verifier = fiscalhook.Verifier("emissornfe", SECRET)


def ours(body, header):
    event = verifier.verify(body, header)
    note = event.note
    return event.id, event.type, note.access_key, note.status


def ours_with_data(body, header):
    event = verifier.verify(body, header)
    data = event.data
    return event.id, event.type, data["chave_nfe"], data["status"]


def with_stripe(body, header):
    text = body.decode()
    stripe.WebhookSignature.verify_header(text, header, SECRET, 300)
    event = json.loads(text)
    return event["id"], event["evento"], event["dados"]["chave_nfe"], event["dados"]["status"]


def plain(body, header):
    fields = dict(field.split("=", 1) for field in header.split(","))
    tag = hmac.new(SECRET.encode(), fields["t"].encode() + b"." + body, hashlib.sha256)
    if not hmac.compare_digest(tag.hexdigest(), fields["v1"]):
        raise ValueError
    if abs(time.time() - int(fields["t"])) > 300:
        raise ValueError
    event = json.loads(body)
    return event["id"], event["evento"], event["dados"]["chave_nfe"], event["dados"]["status"]


class Note(msgspec.Struct, gc=False):
    chave_nfe: str
    status: str


class Envelope(msgspec.Struct, gc=False):
    id: str
    evento: str
    dados: Note


decode = msgspec.json.Decoder(Envelope).decode
INNER, OUTER = (
    hashlib.sha256(bytes(byte ^ pad for byte in SECRET.encode().ljust(64, b"\0")))
    for pad in (0x36, 0x5C)
)


def by_hand(body, header):
    signed_at, _, tag = header[2:].partition(",v1=")
    inner, outer = INNER.copy(), OUTER.copy()
    inner.update(f"{signed_at}.".encode())
    inner.update(body)
    outer.update(inner.digest())
    if not hmac.compare_digest(outer.hexdigest(), tag) or abs(time.time() - int(signed_at)) > 300:
        raise ValueError
    event = decode(body)
    return event.id, event.evento, event.dados.chave_nfe, event.dados.status


CONTENDERS = {
    "fiscalhook": ours,
    "fiscalhook with data": ours_with_data,
    "stripe": with_stripe,
    "plain": plain,
    "by hand": by_hand,
}


def race(body):
    header = fiscalhook.sign(SECRET, body)
    assert len({verify(body, header) for verify in CONTENDERS.values()}) == 1
    assert verifier.verify(body, header).data == json.loads(body)["dados"]
    calls = range(2_000_000 // len(body))
    seconds = {name: [] for name in CONTENDERS}
    for _ in range(1 + ROUNDS):
        for name, verify in CONTENDERS.items():
            start = time.perf_counter()
            for _ in calls:
                verify(body, header)
            seconds[name].append((time.perf_counter() - start) / len(calls))
    seconds = {name: laps[1:] for name, laps in seconds.items()}
    print(json.dumps({"race": f"python {len(body)}", "seconds": seconds}))


for path in sys.argv[1:]:
    race(Path(path).read_bytes())

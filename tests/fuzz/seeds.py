"""Writes a starting corpus for each fuzz target, from the vectors and the manual."""

import base64
import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# In the core's order, since an input's first byte chooses from that list.
PROVIDERS = re.findall(r"^ +\w+ => (\w+),$", (ROOT / "core/src/providers/mod.rs").read_text(), re.M)


def cases(suite):
    return json.loads((ROOT / f"vectors/{suite}.json").read_bytes())["cases"]


def chosen(case, data):
    return bytes([PROVIDERS.index(case["provider"])]) + data


def header_lines(case):
    """The signature comes first, with `$` for its tag, and then any id and time."""
    values = {name.lower(): str(value) for name, value in case["headers"].items()}
    names = sorted(values, key=lambda name: ("signature" not in name, name))
    lines = "\n".join("id" if name == "webhook-id" else values[name] for name in names)
    return re.sub(r"[0-9a-fA-F]{40,}|[\w+/]{43}=", "$", lines).encode()


def serialised(case, body):
    values = {"provider": case["provider"], "body": body, "signed_at": "2023-11-14T22:13:20Z"}
    query = {"origin": "query", "kind": "authorized", "type": "x", "version": 3, "attempt": 2}
    return [json.dumps(it).encode() for it in (values, values | query | {"account": "shop"})]


bodies = [(case, base64.b64decode(case["body_base64"])) for case in cases("envelopes")]
answers = [
    (case, step["body"])
    for case in cases("scenarios")
    for step in case["steps"]
    if step["action"] == "reconcile"
]
manual = (ROOT / "docs/addresses.md").read_text()
options = sorted(set(re.findall(r"`([a-z][\w-]+(?:=[\w-]+)?)`", manual)))
head = b"POST / HTTP/1.1\r\nX-Webhook-Signature: t=1700000000,v1=" + b"0" * 64 + b"\r\n"
seeds = {
    "header": [
        chosen(case, header_lines(case))
        for case in cases("signatures")
        if case["provider"] in PROVIDERS
    ],
    "envelope": [chosen(*it) for it in bodies],
    "query": [chosen(case, answer.encode()) for case, answer in answers],
    "serialised": [seed for it in answers for seed in serialised(*it)],
    "publish": [chosen(*it) for it in bodies],
    "identifiers": [b"3d", b"2026-10-04 15:50"]
    + [case["text"].encode() for case in cases("identifiers")],
    "address": [url.encode() for url in re.findall(r"^\S+://\S+", manual, re.M)]
    + [f"a\nb\ndb:1/shop?{option}".encode() for option in options],
    "login_file": [b"[shop]\nhost=db\nsslmode=require\n[b]\n", b"# c\n*:5432:shop:app:a\\:b\n"],
    "capture": [
        head + framing % (len(body), body)
        for _, body in bodies
        for framing in (
            b"Content-Length: %d\r\n\r\n%s",
            b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n",
        )
    ],
}
for target, inputs in seeds.items():
    corpus = Path(sys.argv[1], target)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(inputs):
        (corpus / f"seed-{number}").write_bytes(seed)

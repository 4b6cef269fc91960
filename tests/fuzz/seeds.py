"""Writes a starting corpus for each fuzz target, from the vectors, into the given directory."""

import base64
import json
import re
import sys
from pathlib import Path

VECTORS = Path(__file__).parents[2] / "vectors"


def cases(suite):
    return json.loads((VECTORS / f"{suite}.json").read_bytes())["cases"]


headers = [
    value
    for case in cases("signatures")
    for value in case["headers"].values()
    if isinstance(value, str)
]
bodies = [base64.b64decode(case["body_base64"]) for case in cases("envelopes")]
head = b"POST / HTTP/1.1\r\nX-Webhook-Signature: t=1700000000,v1=" + b"0" * 64 + b"\r\n"
seeds = {
    "header": [re.sub("[0-9a-f]{64}", "$", it).encode() for it in ["t=1700000000,v1=$", *headers]],
    "envelope": bodies,
    "identifiers": [case["text"].encode() for case in cases("identifiers")],
    "capture": [
        head + framing % (len(body), body)
        for body in bodies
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

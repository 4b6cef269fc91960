"""The bodies that every contender verifies: EmissorNFe's sample note, and the same padded."""

import base64
import json

from support import ROOT

CORRECTION = {
    "id": 1,
    "tipo": "carta_correcao",
    "status": "registrado",
    "protocolo": "135260000000002",
    "criado_em": "2026-10-04T15:50:12+00:00",
    "texto": "Onde se le transportadora propria, leia-se transportadora contratada. " * 3,
}


def encode(value):
    return json.dumps(value, separators=(",", ":")).encode()


def padded(note, size):
    """Fills the note's list of events, which is the part of a real note that grows."""
    note = {**note, "dados": {**note["dados"], "mensagem": ""}}
    room = size - len(encode(note))
    note["dados"]["eventos"] = [CORRECTION] * (room // (len(encode(CORRECTION)) + 1))
    note["dados"]["mensagem"] = "x" * (size - len(encode(note)))
    return encode(note)


def write_bodies(directory):
    """Returns the paths of the sample, and of its 16 KiB and 256 KiB forms."""
    cases = json.loads((ROOT / "vectors/envelopes.json").read_bytes())["cases"]
    (case,) = (case for case in cases if case["name"] == "EmissorNFe authorized")
    note = json.loads(base64.b64decode(case["body_base64"]))
    paths = []
    for size in (760, 16 * 1024, 256 * 1024):
        paths.append(directory / f"{size}.json")
        paths[-1].write_bytes(padded(note, size))
    return paths

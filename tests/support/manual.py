"""Takes the code out of the manual, and runs its receivers as a reader would."""

import json
import re

from . import ROOT
from .deliveries import SECRET, Delivery, delivery, post, signature
from .processes import Process, wait_until


def code(page, language, number=0):
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
    return blocks[number]


def production_delivery():
    event = json.loads(delivery(ref="PED-7").body)
    event["dados"]["ambiente"] = "producao"
    body = json.dumps(event).encode()
    return Delivery(event["id"], body, {"X-Webhook-Signature": signature(body)})


def assert_receives(command, port, directory, **env):
    """Starts a quick start's server, which must handle an event once and refuse a forgery."""
    sent = production_delivery()
    forged = Delivery(sent.id, sent.body.replace(b"PED-7", b"PED-8"), sent.headers)
    env = {"WEBHOOK_SECRET": SECRET, "PORT": port, "PYTHONUNBUFFERED": 1, **env}
    with Process(command, env, cwd=directory) as server:
        server.wait_for_port(port)
        assert [post(port, "/hooks/nfe", it) for it in (sent, sent, forged)] == [
            (200, "handled"),
            (200, "duplicate"),
            (401, "signature_mismatch"),
        ]
        wait_until(lambda: "PED-7" in server.output, "the handler's line")
        assert server.output.count("PED-7") == 1

"""Takes the code out of the manual, and runs its receivers as a reader would."""

import contextlib
import json
import os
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


@contextlib.contextmanager
def shell(script, directory, **env):
    """Runs a snippet to its end, with the command on the PATH, and gives its process. What it put
    in the background runs until the block ends."""
    env = {"PATH": f"{ROOT}/dist:{os.environ['PATH']}", "FISCALHOOK_SECRET": SECRET, **env}
    with Process(["bash", "-ec", f"{script}\necho THE END; wait"], env, cwd=directory) as bash:
        wait_until(
            lambda: bash.popen.poll() is not None or "THE END" in bash.output, "its end", 300
        )
        assert "THE END" in bash.output, bash.output
        yield bash


def until_listening(port):
    """A line of shell that stands for the moment that a reader takes between two commands."""
    return f"until (: </dev/tcp/127.0.0.1/{port}) 2>/dev/null; do sleep 0.1; done\n"

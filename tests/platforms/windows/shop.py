"""A shop, for test_windows.py. Its arguments are ROLE STORE NAMESPACE [REF...].

`inline` handles an event for each ref, and `receive` queues one. `drain` works until none is left,
and `work` until it is stopped. For the ref "gate" the handler waits for a file of that name, and
for "stuck" it never returns.
"""

import ctypes
import os
import sys
import time

import fiscalhook

SECRET = "whsec_only_for_tests"
role, store, namespace, *refs = sys.argv[1:]
lease = float(os.environ.get("LEASE", "60"))
options = {"store": store, "namespace": namespace, "lease": lease, "deferred": role != "inline"}
hooks = fiscalhook.Receiver("emissornfe", SECRET, environment="any", **options)


def say(*words):
    print(" ".join(map(str, words)) + "\n", end="", flush=True)


@hooks.on("authorized")
def handle(event):
    say("started", event.ref)
    while event.ref == "gate" and not os.path.exists("gate"):
        time.sleep(0.02)
    if event.ref == "stuck":
        # In C, and holding the interpreter's lock, so that no Python code can run.
        ctypes.PyDLL("kernel32").Sleep(600_000)
    say("finished", event.ref)


if refs:
    for ref in refs:
        sent = fiscalhook.testing.delivery(
            "emissornfe", "nfe.autorizada", SECRET, id=ref, data={"ref": ref}
        )
        say(hooks.handle(*sent).outcome, ref)
else:
    say("stopped after", hooks.work(until_idle=role == "drain").handled)

"""The receiver that these apps share. Their routes are the snippets of the manual."""

import os

from support.deliveries import SECRET
from support.manual import code

import fiscalhook

hooks = fiscalhook.Receiver(
    "emissornfe",
    {"bakery": SECRET}.get,
    store=os.environ["STORE"],
    environment="homologation",
    deferred="DEFERRED" in os.environ,
)


def run_snippet(number, **names):
    names = {"fiscalhook": fiscalhook, "hooks": hooks, **names}
    exec(code("docs/python-frameworks.md", "python", number), names)
    return names

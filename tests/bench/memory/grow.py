"""Prints how many kB the process grows by while it verifies, and then while it handles."""

import re
import sys
from pathlib import Path

import fiscalhook

SECRET = "whsec_only_for_tests"
verifier = fiscalhook.Verifier("emissornfe", SECRET)
hooks = fiscalhook.Receiver("emissornfe", SECRET, store=sys.argv[1], environment="any")
hooks.on("*")(lambda event: event.data)


def delivery(number):
    return fiscalhook.testing.delivery("emissornfe", "nfe.autorizada", SECRET, data={"ref": number})


def verify(_, sample=delivery(0)):  # noqa: B008 - made once on purpose
    event = verifier.verify(*sample)
    assert event.note.total
    assert event.data


def handle(number):
    assert hooks.handle(*delivery(number)).outcome == "handled"


def resident():
    return int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1])


for work, count in ((verify, 1_000_000), (handle, 100_000)):
    for number in range(-count // 5, count):
        if number == 0:
            before = resident()
        work(number)
    print(resident() - before)

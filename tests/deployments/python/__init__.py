"""Starts the apps of this folder."""

import contextlib
import os
from pathlib import Path

from support import ROOT
from support.processes import Process

HERE = Path(__file__).parent
ROUTE = "/hooks/bakery"


def start(command, store, **env):
    paths = os.pathsep.join(map(str, [HERE, ROOT / "tests"]))
    settings = {"PYTHONPATH": paths, "DJANGO_SETTINGS_MODULE": "django_settings", "STORE": store}
    return Process(command, {**settings, **env})


@contextlib.contextmanager
def serving(command, port, store, **env):
    with start(command, store, **env) as server:
        server.wait_for_port(port)
        yield server

"""Node and asyncio take more calls than they have threads. The wait counts against the deadline."""

import json
import os
import subprocess
import sys
import time

import pytest
from support.probes import APPS
from support.servers import MariaDb, Postgres

COMMANDS = {"python": [sys.executable, APPS / "crowd.py"], "node": ["node", APPS / "crowd.js"]}
# Four times the threads that each has.
CROWDS = {"python": 1000, "node": 2000}

pytestmark = pytest.mark.parametrize("language", COMMANDS)


class App(subprocess.Popen):
    def __init__(self, language, store, handler_seconds=0):
        env = {**os.environ, "STORE": str(store), "HANDLER_SECONDS": str(handler_seconds)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        super().__init__(COMMANDS[language], env=env, text=True, **pipes)

    def send(self, size):
        print(size, file=self.stdin, flush=True)

    def result(self):
        return json.loads(self.stdout.readline())


@pytest.fixture(scope="module", params=[Postgres, MariaDb])
def server(request):
    with request.param() as server:
        yield server


@pytest.fixture
def app(language, server):
    """An app whose store froze after it had connected."""
    with App(language, server.url) as app:
        app.send(1)
        assert app.result()["outcomes"] == ["handled"]
        server.freeze()
        yield app
        server.thaw()


def test_every_call_on_a_frozen_store_fails_within_five_seconds(language, app):
    app.send(CROWDS[language])
    result = app.result()
    assert result["outcomes"] == ["store_unavailable"]
    # This is the promised deadline, not a measure of speed.
    assert result["slowest"] < 5


def test_calls_that_ran_out_of_time_do_not_fail_the_ones_behind_them(language, app, server):
    app.send(CROWDS[language])
    # These queue behind the crowd, and still have most of their time when the store comes back.
    time.sleep(2.8)
    app.send(10)
    time.sleep(0.4)
    server.thaw()
    results = {result["size"]: result for result in (app.result(), app.result())}
    assert results[10]["outcomes"] == ["handled"]


def test_a_slow_handler_leaves_the_whole_deadline_to_the_call_that_records_it(language, tmp_path):
    with App(language, tmp_path / "hooks.db", handler_seconds=3) as app:
        app.send(1)
        assert app.result()["outcomes"] == ["handled"]

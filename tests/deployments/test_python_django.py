"""Django's worker, in its own process and on PostgreSQL."""

import os
import shlex
import sys

import pytest
from deployments.python import start
from support.deliveries import SECRET, delivery
from support.manual import code

import fiscalhook

MANAGE = [sys.executable, "-m", "django"]
SCRIPT = "import asyncio, django; django.setup(); from django_site import hooks; print({})"
ASYNC = [sys.executable, "-c", SCRIPT.format("asyncio.run(hooks.work_async(until_idle=True))")]
WORKERS = {
    "command": ([*MANAGE, "fiscalhook_work", "shop.hooks", "--until-idle"], {}),
    "script": ([sys.executable, "-c", SCRIPT.format("hooks.work(until_idle=True)")], {}),
    "asyncio": (ASYNC, {}),
    "async handler": (ASYNC, {"ASYNC_HANDLER": 1}),
}


@pytest.fixture
def store(tmp_path):
    return tmp_path / "hooks.db"


def put(store, *refs):
    for ref in refs:
        sent = delivery(ref=ref)
        event = fiscalhook.Verifier("emissornfe", SECRET).verify(sent.body, sent.headers)
        fiscalhook.Inbox(store).put(event, account="bakery")


@pytest.mark.parametrize("worker", WORKERS)
def test_a_lost_connection_fails_only_the_event_that_lost_it(worker, store):
    command, env = WORKERS[worker]
    put(store, "P-1", "cut", "P-2", "P-3")
    database = {"DATABASE": os.environ["FISCALHOOK_TEST_POSTGRES"], "CONN_MAX_AGE": "null"}
    with start(command, store, **database, **env) as process:
        assert process.popen.wait(60) == 0, process.output
    states = [entry.state for entry in fiscalhook.Inbox(store).list()]
    assert states == ["done", "waiting", "done", "done"]


def test_the_manuals_command_works_until_sigterm(store):
    put(store, *"abcdefghijklmnop")
    line = code("docs/python-frameworks.md", "sh").replace("shop.hooks.hooks", "shop.hooks")
    database = {"DATABASE": os.environ["FISCALHOOK_TEST_POSTGRES"], "CONN_MAX_AGE": 0}
    with start([*MANAGE, *shlex.split(line)[2:]], store, **database) as process:
        process.wait_for(lambda: fiscalhook.Inbox(store).counts()["done"] == 16, "the events")
        process.popen.terminate()
        assert process.popen.wait(30) == 0
        assert process.output.endswith("16 handled, 0 failed, 0 dead\n")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["shop.absent"], 'does not define a "absent"'),
        (["shop.os"], "Receiver"),
        (["shop.hooks", "--max-seconds=-1"], "max_seconds"),
    ],
)
def test_the_command_names_a_mistake(arguments, named, store):
    with start([*MANAGE, "fiscalhook_work", *arguments], store) as process:
        assert process.popen.wait(60) == 1
        assert process.output.startswith("CommandError: ")
        assert named in process.output

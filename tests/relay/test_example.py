"""examples/relay, started as its README says, and its page when things go wrong."""

import contextlib
import json
import os
import shutil
import sqlite3
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook
from support import ROOT
from support.deliveries import request
from support.manual import code
from support.processes import Process, free_port
from support.relay import FORWARD_SECRET

EXAMPLE = ROOT / "examples/relay"
EVENT = json.dumps({"ref": "P-1", "kind": "authorized", "version": 2, "note": {"access_key": "1"}})


def rows(database, query):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchall()


def test_the_readmes_commands_invoice_an_order(tmp_path):
    directory = shutil.copytree(EXAMPLE, tmp_path / "relay")
    script, settings = code("examples/relay/README.md", "sh"), (EXAMPLE / "relay.toml").read_text()
    ports = {"8000": free_port(), "8790": free_port()}
    for usual, free in ports.items():
        script, settings = (it.replace(usual, str(free)) for it in (script, settings))
    (directory / "relay.toml").write_text('metrics = "0"\n' + settings)
    # A busy machine may need more than the README's seconds.
    listening = "; ".join(
        f"until (: </dev/tcp/127.0.0.1/{it}); do sleep 0.1; done" for it in ports.values()
    )
    handled = "until fiscalhook inbox history PED-7 --store relay.db | grep -q handled; do :; done"
    script = script.replace("sleep 1", listening, 1).replace("sleep 1", handled, 1) + "wait"
    env = {"PATH": f"{ROOT}/dist:{os.environ['PATH']}"}
    with Process(["bash", "-c", script], env, cwd=directory) as shell:
        shell.wait_for(lambda: "OUTCOME" in shell.output, "the history")
    assert rows(directory / "shop.db", "SELECT ref, status FROM orders") == [
        ("PED-7", "authorized")
    ]


@contextlib.contextmanager
def page(**env):
    port = free_port()
    server = ["php", "-d", "display_errors=1", "-S", f"127.0.0.1:{port}", EXAMPLE / "fiscal.php"]

    def send(body=EVENT, secret=FORWARD_SECRET, age=0, id="msg_1"):
        at = datetime.now(UTC) - timedelta(seconds=age)
        headers = {"webhook-id": id, "webhook-timestamp": str(int(at.timestamp()))}
        headers["webhook-signature"] = Webhook(secret).sign(id, at, body.strip())
        return request(port, "POST", "/", body, headers)[0]

    with Process(server, {"FISCALHOOK_FORWARD_SECRET": FORWARD_SECRET, **env}) as process:
        process.wait_for_port(port)
        yield send


def test_the_page_refuses_forgeries_and_takes_a_repeat_once(tmp_path):
    with page(SHOP_DATABASE=tmp_path / "shop.db") as send:
        forged = send(EVENT + " "), send(secret="whsec_b3RoZXI="), send(age=400), send(age=-400)
        assert (forged, send(), send()) == ((401,) * 4, 204, 204)
    assert rows(tmp_path / "shop.db", "SELECT ref FROM emails") == [("P-1",)]


def test_the_page_keeps_two_shops_with_one_reference_apart(tmp_path):
    states = [("shop-1", "authorized"), ("shop-2", "cancelled")]
    with page(SHOP_DATABASE=tmp_path / "shop.db") as send:
        for account, kind in states:
            event = json.loads(EVENT) | {"account": account, "kind": kind}
            assert send(json.dumps(event), id=account) == 204
    assert rows(tmp_path / "shop.db", "SELECT account, status FROM orders") == states


@pytest.mark.parametrize(
    "wrong", [{"FISCALHOOK_FORWARD_SECRET": ""}, {"SHOP_DATABASE": ""}, {"SHOP_DATABASE": "/"}]
)
def test_the_page_never_acknowledges_what_it_could_not_keep(tmp_path, wrong):
    with page(**{"SHOP_DATABASE": tmp_path / "shop.db", **wrong}) as send:
        assert send() == 500

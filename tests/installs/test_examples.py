"""The commands of the examples' READMEs, in a copy of each folder beside the built packages."""

import json
import shutil

import pytest
from support import ROOT
from support.deliveries import Delivery, delivery, post, request, signature
from support.manual import code, shell, until_listening
from support.processes import free_port


@pytest.fixture
def folder(site):
    def copy(name):
        (site / "dist").symlink_to(ROOT / "dist")
        return shutil.copytree(ROOT / "examples" / name, site / "examples" / name)

    return copy


def commands(name, number=0):
    return code(f"examples/{name}/README.md", "sh", number)


def assert_invoices_an_order(port):
    sent = delivery(ref="P-1")
    assert post(port, "/hooks/emissornfe", sent) == (401, "signature_mismatch")
    headers = {"X-Webhook-Signature": signature(sent.body, secret="whsec_example")}
    assert post(port, "/hooks/emissornfe", Delivery(sent.id, sent.body, headers))[0] == 200
    assert json.loads(request(port, "GET", "/orders/P-1")[1])["status"] == "authorized"


def test_flask(folder):
    directory, house, shop = folder("flask"), free_port(), free_port()
    send = commands("flask", 2).replace("8000", str(house))
    script = [
        commands("flask", 0),
        commands("flask", 1).replace("8000", str(house)),
        until_listening(house),
        send,
        "until flask orders | grep authorized; do :; done\n",
        commands("flask", 3).replace("8000", str(shop)).strip() + " &\n",
        until_listening(shop),
    ]
    with shell("".join(script), directory):
        assert_invoices_an_order(shop)


def test_express(folder):
    directory, port = folder("express"), free_port()
    script = commands("express").replace("/path/to/fiscalhook", str(ROOT))
    # npm would leave the server behind when it is killed.
    start = json.loads((directory / "package.json").read_text())["scripts"]["start"]
    script = script.replace("npm start\n", f"{start} &\n{until_listening(port)}")
    with shell(script, directory, PORT=port):
        assert_invoices_an_order(port)


def test_php(folder):
    directory, port = folder("php"), free_port()
    server = commands("php").replace("8000", str(port)).strip()
    with shell(f"{server} &\n{until_listening(port)}{commands('php', 1)}", directory):
        assert_invoices_an_order(port)

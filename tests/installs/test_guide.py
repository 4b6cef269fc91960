"""Follows the Portuguese guide from an empty directory, in each language."""

import json
import os
import re
import shutil
import subprocess

import pytest
from support import ROOT
from support.manual import code
from support.processes import Process, free_port, wait_until
from support.relay import forwarded
from support.sinks import sink

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)
ENGLISH, PORTUGUESE = ((ROOT / f"docs/{name}.md").read_text() for name in ("guide", "guia"))
LANGUAGES = {"Python": "python", "Node": "js", "PHP": "php"}


def test_the_two_guides_have_the_same_steps_and_code():
    def steps(guide):
        return [BLOCK.findall(step) for step in guide.split("\n## ")]

    assert steps(ENGLISH) == steps(PORTUGUESE)
    assert ENGLISH.count("- [ ]") == PORTUGUESE.count("- [ ]")


def test_the_portuguese_tables_have_every_provider_kind_and_error():
    names = set()
    for page, heading in [("errors", ""), ("providers", "What is auth"), ("events", "Kinds")]:
        text = (ROOT / f"docs/{page}.md").read_text()
        text = text.partition(f"## {heading}")[2].partition("\n## " if heading else "\0")[0]
        names |= set(re.findall(r"^\| (`\w+`)", text, re.M)) - {"`provider`", "`kind`"}
    portuguese = (ROOT / "docs/emissores-e-erros.md").read_text()
    assert len(names) >= 40
    assert [name for name in names if name not in portuguese] == []


class Reader:
    """Saves each step's files for its language, and runs its commands on free ports."""

    def __init__(self, language, directory):
        self.language, self.directory, self.setup = language, directory, ""
        self.ports = {usual: free_port() for usual in ("8000", "8790", "8791")}

    def step(self, number):
        """Returns the step's commands, less those for the other languages."""
        text = PORTUGUESE.split("\n## ")[number]
        text = re.sub("8000|8790|8791", lambda it: str(self.ports[it[0]]), text)
        commands = []
        for syntax, block in BLOCK.findall(text):
            if syntax in ("sql", "toml", LANGUAGES[self.language]):
                (self.directory / block.partition("\n")[0].split()[-1]).write_text(block)
            elif syntax == "sh" and (block.startswith(f"# {self.language}") or "#" not in block):
                commands.append(block)
            elif syntax == "sh":
                commands += re.findall(rf"^(.+?) +# {self.language}$", block, re.M)
        return commands

    def run(self, command, status=0):
        script = ["bash", "-ec", self.setup + command]
        done = subprocess.run(script, cwd=self.directory, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def start(self, command, port=None):
        process = Process(["bash", "-ec", f"{self.setup}exec {command}"], cwd=self.directory)
        if port:
            process.wait_for_port(self.ports[port])
        return process

    def ask(self, query):
        return self.run(f'sqlite3 -cmd ".timeout 30000" shop.db "{query}"').split()


@pytest.fixture(params=LANGUAGES)
def reader(request, site, tmp_path, monkeypatch):
    # In place of `make install-php`, which changes the system.
    (tmp_path / "fiscalhook.ini").write_text(f"extension={ROOT}/dist/fiscalhook.so")
    monkeypatch.setenv("PHP_INI_SCAN_DIR", f"{os.pathsep}{tmp_path}")
    monkeypatch.setenv("FISCALHOOK", str(ROOT))
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    # better-sqlite3's script would download a binary, so it gets the one that the tests built.
    monkeypatch.setenv("npm_config_ignore_scripts", "true")
    reader = Reader(request.param, site)
    (install,) = reader.step(2)
    reader.run(install)
    if reader.language == "Node":
        built = "node_modules/better-sqlite3"
        shutil.rmtree(site / built)
        (site / built).symlink_to(ROOT / built)
    reader.setup = ". .venv/bin/activate\n" if reader.language == "Python" else ""
    return reader


def test_a_reader_reaches_the_end(reader):
    variables, server, send, late = reader.step(3)
    reader.setup += variables

    def sent(ref, id, kind="authorized", path="nfe", status=0):
        command = send.replace("PED-7", ref).replace("event-1", id).replace("authorized", kind)
        return reader.run(command.replace("/hooks/nfe", f"/hooks/{path}"), status)

    with reader.start(server, "8000") as running:
        assert "handled" in reader.run(send)
        assert "duplicate" in reader.run(send)
        assert "signature_mismatch" in reader.run(f"FISCALHOOK_SECRET=other {send}", status=1)
        assert "stale" in reader.run(late)
        wait_until(lambda: running.output.count("XML: ") == 2, "the handlers' lines")
        assert re.findall(r"PED-(\d)\W+(authorized|cancelled)", running.output) == [
            ("7", "authorized"),
            ("6", "cancelled"),
        ]

    (schema,) = reader.step(4)
    reader.run(schema)
    with reader.start(server, "8000"):
        assert "retry_later" in sent("PED-404", "early", status=1)
        reader.ask("ALTER TABLE shipments RENAME TO broken")
        assert "handler_failed" in sent("PED-8", "2", status=1)
        assert reader.ask("SELECT count(status) FROM orders") == ["0"]
        reader.ask("ALTER TABLE broken RENAME TO shipments")
        assert ["handled" in sent("PED-8", id) for id in "23"] == [True, True]
    assert reader.ask("SELECT ref FROM shipments") == ["PED-8"]

    (unit_test,) = reader.step(5)
    reader.run(unit_test)

    worker, check = reader.step(6)
    (hooks,) = (it for it in reader.directory.glob("hooks.*") if ".db" not in it.name)
    option = "deferred=True" if reader.language == "Python" else "deferred: true"
    hooks.write_text(re.sub(r"(ENVIRONMENT\W*,)\n", rf"\1 {option},\n", hooks.read_text()))
    (watch,), (note, reconcile) = reader.step(10), reader.step(11)
    with reader.start(server, "8000"), reader.start(worker):
        assert "queued" in sent("PED-8", "4", "cancelled")
        reader.run(note)
        assert [reader.run(reconcile).strip() for _ in "12"] == ["queued", "duplicate"]
        states = ["PED-8|cancelled", "PED-9|authorized"]
        wait_until(lambda: reader.ask("SELECT ref, status FROM orders") == states, "the worker")
        assert "event-1" in reader.run(watch)
        reader.run(check)
    (reader.directory / "note.json").write_text("Bad Gateway")
    assert "not one note" in reader.run(reconcile, status=255 if reader.language == "PHP" else 1)

    reader.step(7)
    with reader.start(server, "8000"), reader.start(worker) as running:
        assert "queued" in sent("PED-7", "event-1", path="shop-1")
        for stranger in ("shop-2", "constructor"):
            assert "unknown_account" in sent("PED-7", "event-1", path=stranger, status=1)
        wait_until(lambda: "shop-1: " in running.output, "the handler's line")


def test_the_relay_forwards_to_the_readers_app(site, monkeypatch):
    monkeypatch.setenv("FISCALHOOK", str(ROOT))
    reader = Reader("Python", site)
    with sink() as app:
        reader.ports["8000"] = app.server_port
        variables, _, send, _ = reader.step(3)
        secret, _, relay = reader.step(8)[0].partition("\n")
        reader.setup = f'{variables}{secret}\necho "$FORWARD_SECRET" >> secrets\n'
        with reader.start(relay, "8790"):
            route = f"{reader.ports['8790']}/hooks/shop-1"
            reader.run(send.replace(f"{app.server_port}/hooks/nfe", route))
            wait_until(lambda: app.requests, "the event")
    (event,) = forwarded(app, (site / "secrets").read_text().split()[0])
    shown = json.loads(code("docs/guia.md", "json"))
    assert shown.pop("note").keys() <= event["note"].keys()
    assert shown.pop("version").bit_length() == event["version"].bit_length()
    assert shown.items() <= event.items()

"""The shell commands of the manual, on free ports."""

import json
import re
import subprocess

import pytest
from support import providers
from support.command import BINARY
from support.deliveries import SECRET, delivery, focusnfe_delivery, post, request, signature
from support.history_api import history_api
from support.manual import code, shell, until_listening
from support.processes import free_port, wait_until
from support.relay import forwarded
from support.sinks import sink

import fiscalhook


def session(page, number):
    """A `console` block's commands, and the output that it shows."""
    lines = code(f"docs/{page}.md", "console", number).splitlines(keepends=True)
    commands = "".join(line[2:] for line in lines if line.startswith("$ "))
    return commands, "".join(line for line in lines if not line.startswith("$ "))


@pytest.fixture
def inbox(tmp_path):
    """It has one dead event, of PED-7."""
    inbox, sent = fiscalhook.Inbox(tmp_path / "hooks.db", max_attempts=1), delivery(ref="PED-7")
    inbox.put(fiscalhook.Verifier("emissornfe", SECRET).verify(sent.body, sent.headers))
    inbox.next().fail("no such order")
    return inbox


def test_verify_explains_a_body_that_was_indented(tmp_path):
    event = {"id": "1", "evento": "nfe.autorizada", "dados": {"caminho_danfe": "/danfe"}}
    signed = json.dumps(event, separators=(",", ":")).replace("/", "\\/").encode()
    head = f"POST / HTTP/1.1\r\nX-Webhook-Signature: {signature(signed)}\r\n\r\n"
    (tmp_path / "request.http").write_bytes((head + json.dumps(event, indent=2)).encode())
    command, shown = session("command", 0)
    with shell(f"! {command}", tmp_path) as bash:
        assert bash.output == f"{shown}THE END\n"


def test_send_posts_a_cancellation(tmp_path):
    with sink() as app:
        script = code("docs/command.md", "sh").replace("8000", str(app.server_port))
        with shell(script, tmp_path):
            ((headers, body),) = app.requests
    event = fiscalhook.Verifier("emissornfe", SECRET).verify(body, dict(headers))
    assert (event.kind, event.ref) == ("cancelled", "PED-7")


def test_recover_resends_what_was_lost(tmp_path):
    commands, shown = session("command", 1)
    with history_api() as api:
        for time, type, id in re.findall(r"^resent  (\S+)  (\S+)  (\S+)$", shown, re.M):
            api.add(id, evento=type, criado_em=time)
        api.add("resent-by-hand")
        api.add("resent-by-hand", "entregue")
        for number in range(408):
            api.add(f"other-{number}", "entregue")
        commands = commands.replace("https://api.example.com/api/v2", api.url)
        with shell(commands, tmp_path, API_TOKEN="token", WEBHOOK_ID="1") as bash:
            assert bash.output == f"{shown}THE END\n"


def test_operating_an_inbox(tmp_path, inbox):
    (entry,) = inbox.list()
    with shell(
        code("docs/command.md", "sh", 1).replace(" ID ", f" {entry.event.id} "), tmp_path
    ) as bash:
        assert "no such order" in bash.output
    assert inbox.history("PED-7") == []


def test_the_alert_fails_until_the_dead_event_is_replayed(tmp_path, inbox):
    script = code("docs/operations.md", "sh")
    with shell(f"! {script}", tmp_path, FISCALHOOK_STORE="hooks.db") as bash:
        assert 'state="dead"} 1' in bash.output
    inbox.replay(inbox.list()[0].event)
    with shell(script, tmp_path, FISCALHOOK_STORE="hooks.db") as bash:
        assert 'state="dead"} 0' in bash.output


def test_migrate_makes_a_store(tmp_path):
    with shell(code("docs/stores.md", "sh"), tmp_path):
        subprocess.run([BINARY, "inbox", "stats", "--store", tmp_path / "hooks.db"], check=True)


@pytest.mark.usefixtures("inbox")
def test_the_console_answers_under_a_name_only_if_it_is_given_it(tmp_path):
    local, shown = session("console", 0)
    for command, status in [(local, 421), (code("docs/console.md", "sh"), 303)]:
        port = free_port()
        with shell(
            f"{command.strip()} --listen {port} &\n{until_listening(port)}", tmp_path
        ) as bash:
            reply = request(port, "GET", "/", headers={"Host": "notas.example.com"})
            assert reply[0] == status
            expected = re.escape(shown.replace("8789", str(port))).replace("…", r"\w+")
            assert re.match(expected, bash.output)


def test_the_sandbox_delivers_a_note_and_answers_its_query(tmp_path):
    port = free_port()
    with sink() as app:
        script = code("docs/http-api.md", "sh") + code("docs/http-api.md", "sh", 1)
        script = script.replace(" &\n", f" --listen {port} &\n{until_listening(port)}")
        script = script.replace("8787", str(port)).replace("8000", str(app.server_port))
        with shell(script, tmp_path) as bash:
            ((headers, body),) = wait_until(lambda: app.requests, "the delivery")
            secret = re.search(r"whsec_\w+", bash.output)[0]
            event = fiscalhook.Verifier("emissornfe", secret).verify(body, dict(headers))
            assert json.loads(re.search(r'\{"ref".*\}', bash.output)[0]) == event.data


def test_the_relay_forwards_a_note(tmp_path):
    port, sent = free_port(), focusnfe_delivery("authorized", "PED-7")
    with sink() as app:
        script = code("docs/relay.md", "sh").replace("…", SECRET).strip()
        script = script.replace("8000", str(app.server_port))
        script += f" --listen {port} --metrics 0 &\n{until_listening(port)}"
        with shell(script + 'echo "$FISCALHOOK_FORWARD_SECRET" > secret', tmp_path):
            assert post(port, "/", sent) == (200, "queued")
            wait_until(lambda: app.requests, "the event")
    (event,) = forwarded(app, (tmp_path / "secret").read_text().strip())
    assert (event["kind"], event["ref"]) == ("authorized", "PED-7")


@pytest.mark.parametrize("provider", providers.AUTHORIZATIONS)
def test_the_guides_first_events_work_for_every_provider(provider, tmp_path):
    header = "X-Webhook-Token" if provider == "plugnotas" else None
    settings = {"store": ":memory:", "environment": "homologation", "header": header}
    hooks, seen = fiscalhook.Receiver(provider, providers.SECRET, **settings), []
    hooks.observe(lambda it: seen.append((it.event.kind, it.outcome)))
    hooks.on("*")(lambda event: None)
    first, late = (code("docs/guia.md", "sh", number) for number in (5, 6))
    script = (first + first + late).replace("emissornfe", provider)
    if provider in ("focusnfe", "nfeio", "plugnotas", "enotas"):
        script = script.replace("--id event-1", "")
    if header:
        script = script.replace("--event", f"--header {header} --event")
    with sink(lambda headers, body: hooks.handle(body, dict(headers)).status) as app:
        script = script.replace("8000", str(app.server_port))
        with shell(script, tmp_path, FISCALHOOK_SECRET=providers.SECRET):
            assert seen == [
                ("authorized", "handled"),
                ("authorized", "duplicate"),
                ("cancelled", "handled"),
                ("authorized", "stale"),
            ]

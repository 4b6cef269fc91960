"""The routes of docs/node-frameworks.md, each in an app that has installed the package."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import ROOT
from support.deliveries import SECRET, Delivery, delivery, post, request, signature
from support.deployments import assert_passes_check
from support.manual import code
from support.processes import Process, free_port

PAGE = "docs/node-frameworks.md"
INSTALLED = ROOT / "build/deployments/node"
TOOLS = INSTALLED / "node_modules/.bin"
QUIET = {"NEXT_TELEMETRY_DISABLED": "1", "NO_COLOR": "1"}


@pytest.fixture
def site():
    """A folder from which Node finds the frameworks."""
    with tempfile.TemporaryDirectory(dir=INSTALLED) as directory:
        yield Path(directory)


def create(site, app, snippets):
    shutil.copytree(Path(__file__).parent / "node" / app, site, dirs_exist_ok=True)
    for name, snippet in snippets.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(snippet)


def build(site, *command):
    env = {**os.environ, **QUIET, "WEBHOOK_SECRET": "", "DATABASE_URL": "", "NFE_ENVIRONMENT": ""}
    subprocess.run(command, cwd=site, env=env, check=True, timeout=600)


@contextlib.contextmanager
def audited(site, *command):
    """Starts a server, which must pass the audit, and handle a 256 KiB event once."""
    port = free_port()
    env = {
        **QUIET,
        "WEBHOOK_SECRET": SECRET,
        "DATABASE_URL": os.environ["FISCALHOOK_TEST_POSTGRES"],
        "NFE_ENVIRONMENT": "homologation",
        "PORT": port,
    }
    with Process(command, env, cwd=site) as server:
        server.wait_for_port(port)
        assert_passes_check(f"http://127.0.0.1:{port}/hooks/nfe")
        sent = large_delivery(site.name)
        assert [post(port, "/hooks/nfe", sent)[1] for _ in "12"] == ["handled", "duplicate"]
        yield server, port


def large_delivery(ref):
    event = json.loads(delivery(ref=ref).body)
    event["dados"]["mensagem"] = "ç" * 128 * 1024
    body = json.dumps(event, ensure_ascii=False).encode()
    headers = {"Content-Type": "application/json", "X-Webhook-Signature": signature(body)}
    return Delivery(event["id"], body, headers)


def wait_for_handler(server, site):
    server.wait_for(lambda: f'order "{site.name}" is invoiced' in server.output, "the handler")


def test_nestjs_reaches_its_services_and_its_logger_and_keeps_its_parser(site):
    create(site, "nest", {"src/main.ts": code(PAGE, "ts", 0)})
    build(site, TOOLS / "tsc")
    with audited(site, "node", "dist/main.js") as (server, port):
        search = json.dumps({"ref": site.name}), {"Content-Type": "application/json"}
        assert json.loads(request(port, "POST", "/orders/search", *search)[1]) == {"invoiced": True}
        assert "WARN [fiscalhook] refused a delivery (signature_mismatch)" in server.output


def test_nextjs_builds_without_the_secret(site):
    route, config = code(PAGE, "ts", 1), code(PAGE, "ts", 2)
    create(site, "next", {"app/hooks/nfe/route.ts": route, "next.config.ts": config})
    build(site, TOOLS / "next", "build")
    with audited(site, TOOLS / "next", "start", "--hostname", "127.0.0.1") as (server, _):
        wait_for_handler(server, site)


@pytest.mark.parametrize("encoding", ["utf8", "base64"])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_lambda(site, version, encoding):
    create(site, "lambda", {"handler.mjs": code(PAGE, "js")})
    with audited(site, "node", "gateway.mjs", version, encoding) as (server, port):
        wait_for_handler(server, site)
        signed = delivery()
        assert post(port, "/hooks/nfe", Delivery(signed.id, b"", signed.headers))[0] == 401
        server.wait_for(lambda: "the body is missing" in server.output, "the real cause")

"""Installs the tarball in a new site, and serves a Worker from there on each runtime."""

import contextlib
import shutil
from pathlib import Path

from support import ROOT
from support.deliveries import SECRET
from support.manual import code
from support.processes import Process, free_port
from support.servers import run

TOOLS = ROOT / "node_modules/.bin"

# No flag, and a date from before any of Node's modules was on by default.
WORKERD_CONFIG = """
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [(name = "main", worker = (
    compatibilityDate = "2024-01-01",
    modules = [
      (name = "worker.js", esModule = embed "worker.js"),
      (name = "fiscalhook.wasm", wasm = embed "fiscalhook.wasm"),
    ],
    bindings = [(name = "WEBHOOK_SECRET", fromEnvironment = "WEBHOOK_SECRET")],
  ))],
  sockets = [(name = "http", address = "127.0.0.1:%d", http = (), service = "main")],
);
"""
SERVER = """
import worker from './%s';
const address = { hostname: '127.0.0.1', port: %d };
const fetch = (request) => worker.fetch(request, { WEBHOOK_SECRET: '%s' });
"""
NO_CALLS_HOME = {"DENO_NO_UPDATE_CHECK": 1, "DO_NOT_TRACK": 1, "BUN_ENABLE_CRASH_REPORTING": 0}


def install(site):
    (tarball,) = ROOT.glob("dist/fiscalhook-*.tgz")
    (site / "package.json").write_text("{}")
    run("npm", "install", "--offline", "--no-audit", "--no-fund", tarball, cwd=site)
    for file in Path(__file__).parent.glob("*.m[jt]s"):
        shutil.copy(file, site)
    (site / "snippet.mjs").write_text(code("docs/edge.md", "js"))
    return site


def bundle(site, entry):
    """As Wrangler does: esbuild with its conditions, and the WebAssembly as a module apart."""
    out = site / f"{entry}.out"
    options = ["--bundle", "--format=esm", "--conditions=workerd,worker,browser", "--keep-names"]
    wasm = ["--loader:.wasm=copy", "--asset-names=[name]"]
    run(TOOLS / "esbuild", entry, *options, *wasm, f"--outfile={out}/worker.js", cwd=site)
    return out


def program(pattern):
    """The binary itself, since the packages' install scripts have not run."""
    found = sorted(ROOT.glob(f"build/edge/*/node_modules/{pattern}"))
    assert found, f"{pattern} is missing: run `make test-across` or `make test-edge`"
    return found[0]


def workerd(site, entry, port):
    config = bundle(site, entry) / "config.capnp"
    config.write_text(WORKERD_CONFIG % port)
    return [program("@cloudflare/workerd-*/bin/workerd"), "serve", config]


def script(site, entry, port, last_line):
    (site / f"serve-{entry}").write_text(SERVER % (entry, port, SECRET) + last_line)
    return f"serve-{entry}"


def deno(site, entry, port):
    file = script(site, entry, port, "Deno.serve(address, fetch);")
    return [program("@deno/*/deno"), "run", "--cached-only", f"--allow-net=127.0.0.1:{port}", file]


def bun(site, entry, port):
    file = script(site, entry, port, "Bun.serve({ ...address, fetch });")
    return [program("@oven/*/bin/bun"), "--no-install", file]


@contextlib.contextmanager
def serve(runtime, site, entry):
    port = free_port()
    env = {**NO_CALLS_HOME, "NO_COLOR": 1, "DENO_DIR": site / "deno", "WEBHOOK_SECRET": SECRET}
    with Process(runtime(site, entry, port), env, cwd=site) as server:
        server.wait_for_port(port)
        server.port = port
        yield server

import json

import pytest
from support import ROOT
from support.manual import assert_receives, code
from support.processes import free_port
from support.servers import run

TOOLS = ROOT / "node_modules/.bin"
HANDLE = """
const hooks = new Receiver('emitza', 'whsec_test', { store: 'hooks.db', environment: 'any' });
hooks.on('authorized', (event) => console.log(event.note.number));
const data = { number: 7 };
const { body, headers } = testing.delivery('emitza', 'nfe.authorized', 'whsec_test', { data });
hooks.handle(body, headers).then((reply) => console.log(reply.outcome));
"""
PROGRAMS = {
    "app.cjs": "const { Receiver, testing } = require('fiscalhook');" + HANDLE,
    "app.mjs": "import { Receiver, testing } from 'fiscalhook';" + HANDLE,
    "typed.cts": "import { Receiver, testing } from 'fiscalhook';" + HANDLE,
    "typed.mts": "import { Receiver, testing } from 'fiscalhook';" + HANDLE,
    "edge.mjs": "import { Cnpj } from 'fiscalhook/edge';"
    "console.log(Cnpj.parse('11222333000181').root);",
    "thread.cjs": "new (require('node:worker_threads').Worker)('./app.cjs');",
}


def install(site, *packages):
    (site / "package.json").write_text("{}")
    run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", *packages, cwd=site)
    for name, program in PROGRAMS.items():
        (site / name).write_text(program)


def output(site, program):
    return run("node", program, cwd=site).split()


@pytest.fixture(autouse=True)
def _no_colour(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "0")


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_every_way_to_load_it(site, repository, source):
    (tarball,) = ROOT.glob("dist/fiscalhook-*.tgz")
    package = tarball if source == "tarball" else f"git+file://{repository}"
    install(site, package, "express@5", "@types/node@20")
    run(TOOLS / "tsc", "--strict", "--module", "nodenext", "typed.cts", "typed.mts", cwd=site)
    bundle = ["--bundle", "--platform=node", "--external:fiscalhook", "--outfile=out/bundle.js"]
    run(TOOLS / "esbuild", "app.mjs", *bundle, cwd=site)
    for program in ("app.cjs", "app.mjs", "typed.cjs", "typed.mjs", "thread.cjs", "out/bundle.js"):
        assert output(site, program) == ["7", "handled"], program

    if source == "tarball":
        assert output(site, "edge.mjs") == ["11222333"]
    else:
        with pytest.raises(RuntimeError, match="Error: fiscalhook/edge was not built"):
            output(site, "edge.mjs")

    (site / "app.js").write_text(code("docs/node.md", "js"))
    assert_receives(["node", "app.js"], free_port(), site)


def test_a_releases_tarball_installs_alone_and_finds_the_addon_that_loads(site, tmp_path):
    (built,) = ROOT.glob("bindings/node/*.node")
    # As on Alpine, the first addon that is tried is for the other C library.
    unloadable, addon = tmp_path / built.name, tmp_path / f"{built.stem}-musl.node"
    unloadable.write_bytes(b"not for this system")
    addon.write_bytes(built.read_bytes())
    run("node", ROOT / "bindings/node/pack-release.js", tmp_path, unloadable, addon)
    (tarball,) = tmp_path.glob("*.tgz")
    install(site, "--offline", tarball)
    manifest = json.loads((site / "node_modules/fiscalhook/package.json").read_text())
    assert [key for key in manifest if "ependencies" in key or key == "scripts"] == []
    assert output(site, "app.cjs") == ["7", "handled"]
    assert output(site, "edge.mjs") == ["11222333"]

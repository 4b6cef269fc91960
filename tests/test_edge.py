"""fiscalhook/edge, from the tarball: on workerd, and what needs no runtime of its own."""

import gzip
import json

from edge import hosts, suite
from support.providers import AUTHORIZATIONS, SECRET, header_of
from support.servers import run

BESIDE_NODE = """
import assert from 'node:assert/strict';
import * as node from 'fiscalhook';
import * as edge from 'fiscalhook/edge';

for (const [provider, type, secret, header] of JSON.parse(process.argv[1])) {
  const now = 1_800_000_000;
  const { body, headers } = node.testing.delivery(provider, type, secret, { header, now });
  const [native, wasm] = [node, edge].map(({ Verifier }) =>
    new Verifier(provider, secret, { header }).verify(body, headers, { now }));
  assert.equal(JSON.stringify(wasm), JSON.stringify(native));
  assert.deepEqual(node.Event.fromTrusted(wasm), native);
  assert.deepEqual(edge.Event.fromTrusted(native), wasm);
  console.log(wasm.provider);
}
"""


class TestWorkerd(suite.Suite):
    runtime = hosts.workerd

    def test_there_is_nothing_of_node(self, server):
        assert suite.check(server, "globals") == []

    def test_each_form_is_under_250_kb_gzipped(self, site):
        worker = hosts.bundle(site, "snippet.mjs").iterdir()
        inline = [site / "node_modules/fiscalhook/bindings/edge/dist/inline.mjs"]
        for files in (worker, inline):
            size = sum(len(gzip.compress(file.read_bytes(), 6)) for file in files)
            assert 50_000 < size < 250_000

    def test_the_types_need_none_of_nodes(self, site):
        options = [
            "--strict",
            "--noEmit",
            "--skipDefaultLibCheck",
            "--module",
            "nodenext",
            "--target",
            "es2022",
        ]
        run(
            hosts.TOOLS / "tsc", *options, "--lib", "es2023,dom,dom.iterable", "usage.mts", cwd=site
        )

    def test_beside_the_addon_it_gives_the_same_event_for_each_provider(self, site):
        cases = [[name, type, SECRET, header_of(name)] for name, type in AUTHORIZATIONS.items()]
        printed = run("node", "--input-type=module", "-e", BESIDE_NODE, json.dumps(cases), cwd=site)
        assert printed.split() == list(AUTHORIZATIONS)

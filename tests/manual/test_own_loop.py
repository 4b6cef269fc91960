"""The loops of docs/dedup-and-inbox.md, each as a program that takes one request."""

import json
import subprocess
import sys

import pytest
from support import ROOT
from support.deliveries import SECRET, Delivery, delivery
from support.examples import PHP
from support.manual import code

import fiscalhook

# The command, and what comes before and after the snippet. The handler fails if it is told to.
PROGRAMS = {
    "python": (
        [sys.executable, "-c"],
        """import json, sys, fiscalhook
secret, body, headers, fails = json.load(sys.stdin)
mark_invoiced = lambda event: 1 / 0 if fails else print("invoiced")
""",
        "print(status)",
    ),
    "js": (
        ["node", "-e"],
        f"""const {{ Dedup, Verifier }} = require({json.dumps(str(ROOT))});
        const [secret, body, headers, fails] = JSON.parse(fs.readFileSync(0));
        const markInvoiced = async () => (fails ? assert.fail() : console.log('invoiced'));
        (async () => {{""",
        "console.log(String(status)); })();",
    ),
    "php": (
        [*PHP, "-r"],
        """[$secret, $body, $headers, $fails] = json_decode(file_get_contents('php://stdin'), true);
        function markInvoiced() { echo $GLOBALS['fails'] ? intdiv(1, 0) : "invoiced\\n"; }""",
        "echo $status;",
    ),
}


@pytest.mark.parametrize("language", PROGRAMS)
def test_it_handles_an_event_once_and_never_acknowledges_a_failure(language, tmp_path):
    command, before, after = PROGRAMS[language]
    program = before + code("docs/dedup-and-inbox.md", language) + after

    def take(sent, fails=False):
        request = json.dumps([SECRET, sent.body.decode(), sent.headers, fails])
        options = {"input": request, "cwd": tmp_path, "capture_output": True, "text": True}
        done = subprocess.run([*command, program], **options)
        return done.stdout.split() if done.returncode == 0 else "it raised"

    sent = delivery(ref="P-1")
    assert take(Delivery(sent.id, sent.body + b" ", sent.headers)) == "it raised"
    assert take(sent, fails=True) == "it raised"
    assert [take(sent), take(sent)] == [["invoiced", "200"], ["200"]]

    cancellation, late = delivery("cancelled", "P-2"), delivery(ref="P-2")
    event = fiscalhook.Verifier("emissornfe", SECRET).verify(
        cancellation.body, cancellation.headers
    )
    with fiscalhook.Dedup(tmp_path / "hooks.db").claim(event):
        assert take(late) == ["503"]
    assert take(late) == ["200"]

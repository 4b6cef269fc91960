"""A damaged row and deleted files, as each language and the command meet them."""

import json
import sys

import pytest
from support import ROOT
from support.command import fiscalhook
from support.deliveries import delivery
from support.examples import PHP
from support.processes import wait_until
from support.rows import set_body
from support.servers import run

QUEUED = (200, "queued")
# Each prints the dead event's id, its error, and whether it was removed.
REMOVERS = {
    "python": [
        sys.executable,
        "-c",
        """import fiscalhook, json, sys
inbox = fiscalhook.Inbox(sys.argv[1], namespace=sys.argv[2])
[entry] = inbox.list(state="dead")
repr(entry), str(entry.event), entry.event.to_dict()
print(json.dumps([entry.event.id, entry.last_error, inbox.remove(entry.event)]))""",
    ],
    "node": [
        "node",
        "-e",
        f"""const {{ Inbox }} = require({json.dumps(str(ROOT))});
        const inbox = new Inbox(process.argv[1], {{ namespace: process.argv[2] }});
        inbox.list({{ state: 'dead' }}).then(async ([{{ event, lastError }}]) => {{
          JSON.stringify([event, `${{event}}`]);
          console.log(JSON.stringify([event.id, lastError, await inbox.remove(event)]));
        }});""",
    ],
    "php": [
        *PHP,
        "-r",
        """$inbox = new Fiscalhook\\Inbox($argv[1], namespace: $argv[2]);
        [$entry] = $inbox->list(state: 'dead');
        json_encode($entry->event, JSON_THROW_ON_ERROR);
        echo json_encode([$entry->event->id, $entry->lastError, $inbox->remove($entry->event)]);""",
    ],
}


@pytest.mark.parametrize("site", ["sqlite", "postgres", "mysql"], indirect=True)
def test_one_damaged_body_of_fifty_is_dead_and_can_be_removed(site, language):
    def inbox(*arguments):
        place = ["--store", site.store, "--namespace", site.namespace]
        return json.loads(fiscalhook("inbox", *arguments, "--json", *place).stdout)

    endpoint, sent = site.serve("node", deferred=True), [delivery() for _ in range(50)]
    assert [endpoint.send(each) for each in sent] == [QUEUED] * 50
    damaged = sent.pop(3)
    set_body(site.store, damaged.id, b"\xff" + damaged.body[1:])

    worker = site.work(language)
    site.wait_for("end", [each.id for each in sent])
    wait_until(lambda: inbox("stats")["done"] == 49, "the last event to be recorded")
    (line,) = (line for line in worker.output.splitlines() if damaged.id in line)
    assert "cannot be read" in line
    assert inbox("show", damaged.id)["state"] == "dead"

    id, error, removed = json.loads(run(*REMOVERS[language], site.store, site.namespace))
    assert (id, "cannot be read" in error, removed) == (damaged.id, True, True)
    assert inbox("stats")["dead"] == 0


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_deleting_a_running_receivers_files_is_logged_once(site, language):
    endpoint = site.serve(language, deferred=True)
    assert endpoint.send(delivery()) == QUEUED
    for path in site.directory.glob("hooks.db*"):
        path.unlink()
    assert [endpoint.send(delivery()) for _ in range(2)] == [QUEUED] * 2
    assert endpoint.log.count("were deleted or replaced") == 1

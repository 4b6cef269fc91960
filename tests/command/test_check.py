"""`check` passes sound receivers, and catches broken ones."""

import hmac
import json
import re
import time

import pytest
from support.command import fiscalhook
from support.deliveries import PROVIDERS, SECRET, signature
from support.examples import EXAMPLES, example
from support.sinks import sink

UNSEEN = {"duplicate", "simultaneous", "out of order"}
FORGERIES = {"tampered", "unsigned", "malformed header", "empty-key signature"}
WINDOW = {"old timestamp", "future timestamp"}


def check(url, provider="emissornfe"):
    """Returns the names of the checks that failed, and of those that were inconclusive."""
    done = fiscalhook("check", url, "--provider", provider, "--json")
    checks = json.loads(done.stdout)["checks"]
    failed = {row["check"] for row in checks if row["verdict"] == "fail"}
    assert (len(checks), done.returncode) == (15, 1 if failed else 0)
    assert failed == {row["check"] for row in checks if row["fix"]}
    return failed, {row["check"] for row in checks if row["verdict"] == "inconclusive"}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_pass_every_check(name):
    with example(name) as port:
        for provider in PROVIDERS:
            assert check(f"http://localhost:{port}/hooks/{provider}", provider) == (set(), set())


def test_a_receiver_that_ignores_test_notes_is_inconclusive_on_repeats():
    with example("express", environment="production") as port:
        assert check(f"http://127.0.0.1:{port}/hooks/emissornfe") == (set(), UNSEEN)


def receiver(flaw):
    """A receiver such as people write, with one flaw."""

    def answer(headers, body):
        header = headers["X-Webhook-Signature"] or (None if flaw == "crash" else "")
        found = re.fullmatch(r"t=(\d+),v1=[0-9a-f]{64}", header)
        if flaw == "no check":
            return 200
        if not found:
            return 401
        if flaw == "serialised again":
            body = json.dumps(json.loads(body), separators=(",", ":")).replace("/", "\\/").encode()
        keys = [SECRET, ""] if flaw == "empty key" else [SECRET]
        if not any(hmac.compare_digest(header, signature(body, found[1], key)) for key in keys):
            return 401
        age = time.time() - int(found[1])
        if (age if flaw == "one-sided" else abs(age)) > 300:
            return 401
        if flaw == "small limit" and len(body) > 100_000:
            return 413
        if flaw == "known types only" and b'"evento":"nfe.' not in body:
            return 400
        return (200, b'{"outcome":"handled"}') if flaw == "no dedup" else 200

    return answer


@pytest.mark.parametrize(
    ("flaw", "caught"),
    [
        (None, set()),
        ("no check", FORGERIES | WINDOW),
        ("one-sided", {"future timestamp"}),
        ("crash", {"unsigned"}),
        ("serialised again", {"accented"}),
        ("empty key", {"empty-key signature"}),
        ("small limit", {"large"}),
        ("known types only", {"unknown type"}),
        ("no dedup", UNSEEN),
    ],
)
def test_a_flaw_fails_exactly_its_checks(flaw, caught):
    with sink(receiver(flaw)) as server:
        assert check(server.url) == (caught, UNSEEN - caught)
    assert all(
        json.loads(body)["dados"]["ambiente"] == "homologacao" for _, body in server.requests
    )


@pytest.mark.parametrize(
    ("answer", "caught"),
    [
        (lambda *_: 401, set()),
        (lambda *_: 308, {"redirects"}),
        (lambda *_: time.sleep(11) or 200, {"10 s limit"}),
    ],
)
def test_a_receiver_that_takes_nothing_earns_no_pass_for_refusing(answer, caught):
    with sink(answer) as server:
        failed, inconclusive = check(server.url)
    assert failed == {"genuine"} | caught
    assert inconclusive >= FORGERIES


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (401, "secret"),
        ((503, b'{"outcome":"signature_mismatch"}'), "secret"),
        (403, "CSRF"),
        (419, "CSRF"),
        ((400, b"<p>The CSRF token is missing.</p>"), "CSRF"),
        (404, "URL"),
        ((401, b'{"code":"rest_not_logged_in"}'), "framework refused"),
        (415, "framework refused"),
        (502, "server's log"),
        ((500, b'{"outcome":"body_not_raw"}'), "parses the body"),
        ((503, b'{"outcome":"retry_later"}'), "no order"),
        ((503, b'{"outcome":"store_unavailable"}'), "receiver's log"),
    ],
)
def test_the_secret_is_blamed_only_where_it_may_be_the_cause(reply, advice):
    with sink(lambda *_: reply) as server:
        done = fiscalhook("check", server.url, "--provider", "emissornfe", "--json")
    fix = json.loads(done.stdout)["checks"][0]["fix"]
    assert advice in fix
    assert ("secret" in fix) == (advice == "secret")


def test_the_table_gives_the_fix():
    with sink(receiver("one-sided")) as server:
        table = fiscalhook("check", server.url, "--provider", "emissornfe").stdout
    assert re.search(r"FAIL +future timestamp +200: it was accepted\n +Fix: .*abs", table)
    assert table.endswith("11 passed, 1 failed, 3 inconclusive\n")

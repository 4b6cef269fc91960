"""Runs the language-neutral cases in vectors/."""

import json
import os
import shutil
from base64 import b64decode
from datetime import datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import pytest

import fiscalhook

VECTORS = Path(__file__).parents[3] / "vectors"


def plain(value):
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.decode() if isinstance(value, bytes) else value


def assert_fields(actual, expected):
    for name, value in expected.items():
        if name == "note" and value is not None:
            assert_fields(actual.note, value)
        else:
            assert plain(getattr(actual, name)) == value, name


def run_delivery(case):
    options = {name: case[name] for name in ("tolerance", "max_body", "header") if name in case}
    verifier = fiscalhook.Verifier(case["provider"], case["secrets"], **options)
    event = verifier.verify(b64decode(case["body_base64"]), case["headers"], now=case["now"])
    assert_fields(event, case.get("event", {}))
    assert fiscalhook.Event.from_trusted(event.to_dict()) == event


def run_identifier(case):
    identifier = {"cnpj": fiscalhook.Cnpj, "access_key": fiscalhook.AccessKey}[case["type"]]
    assert_fields(identifier.parse(case["text"]), case.get("parsed", {}))


def run_signing(case):
    header = fiscalhook.sign(case["secret"], b64decode(case["body_base64"]), now=case["now"])
    assert header == case.get("header")


def run_retry(case):
    schedule = fiscalhook.RetrySchedule(case["provider"])
    assert schedule.delay_after(case["attempt"]) == case.get("delay")
    assert schedule.max_attempts == case["max_attempts"]


def run_scenario(case):
    directory = mkdtemp()
    try:
        for step in case["steps"]:
            run_step(case, step, Path(directory, "hooks.db"))
    finally:
        # A logged traceback keeps its receiver alive, and Windows cannot delete an open store.
        shutil.rmtree(directory, ignore_errors=True)


def run_step(case, step, store):
    def look_up(account):
        return None if account == "unknown" else case["secret"]

    def record(number, event):
        name = "query" if event.origin == "query" else event.id
        ran.append({"handler": number, "id": name, "stale": event.stale})
        if step.get("fail"):
            raise RuntimeError("asked to fail")
        if "retry_later" in step:
            raise fiscalhook.RetryLater(step["retry_later"])

    ran, environment = [], case["environment"]
    hooks = fiscalhook.Receiver(
        case["provider"],
        look_up if "account" in step else case["secret"],
        store=store,
        environment=environment.get if isinstance(environment, dict) else environment,
        **{name: case[name] for name in ("header", "once_per_state") if name in case},
        **{name: step[name] for name in ("deferred", "namespace") if name in step},
    )
    for number, handler in enumerate(case["handlers"]):
        hooks.on(handler["on"], include_stale=handler["include_stale"])(partial(record, number))
    try:
        result = act(hooks, fiscalhook.Inbox(store), step, case["now"])
    except fiscalhook.FiscalhookError as error:
        result = {"error": error.code}
    assert {**result, "ran": ran} == {name: step[name] for name in RESULTS if name in step}


RESULTS = "outcome", "status", "history", "erased", "error", "ran"


def act(hooks, inbox, step, now):
    action, ref, account = step["action"], step.get("ref"), step.get("account")
    if action == "work":
        hooks.work(until_idle=True)
        return {}
    if action == "history":
        fields, entries = ("kind", "outcome", "attempts"), inbox.history(ref, account)
        return {"history": [{name: getattr(it, name) for name in fields} for it in entries]}
    if action == "erase":
        erased = inbox.erase_account(account) if ref is None else inbox.erase(ref, account)
        return {"erased": erased}
    if action == "reconcile":
        reply = hooks.reconcile(step["body"], kind=step.get("kind"), account=account)
    else:
        headers = step.get("headers", step.get("signature"))
        reply = hooks.handle(step["body"], headers, account=account, now=now)
    return {"outcome": reply.outcome, "status": reply.status}


RUNNERS = {
    "envelopes": run_delivery,
    "identifiers": run_identifier,
    "retries": run_retry,
    "scenarios": run_scenario,
    "signatures": run_delivery,
    "signing": run_signing,
}


def check(run, case):
    if "error" not in case:
        run(case)
        return
    with pytest.raises(fiscalhook.FiscalhookError) as raised:
        run(case)
    assert raised.value.code == case["error"]
    assert case.get("mentions", "") in str(raised.value)


def test_every_vector_gives_its_result(subtests):
    total = 0
    for name, run in RUNNERS.items():
        suite = json.loads((VECTORS / f"{name}.json").read_bytes())
        ran = 0
        for case in suite["cases"]:
            with subtests.test(f"{name}: {case['name']}"):
                check(run, case)
                ran += 1
        assert ran == suite["count"], name
        total += ran
    if report := os.environ.get("FISCALHOOK_VECTOR_REPORT"):
        Path(report, "python").write_text(f"{total}\n")

"""What must hold on every runtime. A subclass names one of those in hosts.py."""

import json
import re
import sqlite3
import time

import pytest
from support import ROOT
from support.deliveries import SECRET, delivery, request, signature

from .hosts import install, serve

MIB = 1 << 20


def check(server, name, given=None):
    status, body = request(server.port, "POST", f"/{name}", json.dumps(given))
    assert status == 200, server.output
    return json.loads(body)


def sample(**options):
    made = delivery(id="evt_ação", **options)
    return {"secret": SECRET, "body": made.body.decode(), "headers": made.headers}


def assert_fields(actual, expected, case):
    for name, value in expected.items():
        found = actual[re.sub("_(.)", lambda match: match[1].upper(), name)]
        if name == "note" and value is not None:
            assert_fields(found, value, case)
        else:
            assert as_javascript(found) == as_javascript(value), f"{case}: {name}"


def as_javascript(value):
    """Where every number is a float."""
    return json.loads(json.dumps(value), parse_int=float)


class Suite:
    @pytest.fixture(scope="class")
    @classmethod
    def site(cls, tmp_path_factory):
        return install(tmp_path_factory.mktemp("site"))

    @pytest.fixture(scope="class")
    @classmethod
    def server(cls, site):
        with serve(cls.runtime, site, "checks.mjs") as server:
            yield server

    @pytest.mark.parametrize("suite", ["signatures", "envelopes", "identifiers"])
    def test_every_verifying_vector_holds(self, server, suite):
        file = json.loads((ROOT / f"vectors/{suite}.json").read_bytes())
        results = check(server, "vectors", file["cases"])
        assert len(results) == file["count"]
        for case, result in zip(file["cases"], results, strict=True):
            error, name = result.get("error", {}), case["name"]
            assert error.get("code") == case.get("error"), name
            if error:
                assert case.get("mentions", "") in error["message"], name
            elif "parsed" in case:
                assert_fields(result["parsed"], case["parsed"], name)
            else:
                assert_fields(result["event"], case["event"], name)
                assert result["rebuilt"] == result["event"], name

    def test_every_form_of_body_and_of_headers_is_read(self, server):
        assert check(server, "forms", sample()) == ["evt_ação"] * 9

    def test_a_callers_mistake_gets_its_code_and_shows_no_secret(self, server):
        results = check(server, "mistakes", sample())
        assert SECRET not in json.dumps(results)
        errors = {case: (it["error"]["name"], it["error"]["code"]) for case, it in results.items()}
        assert errors == {
            **dict.fromkeys(results, ("ConfigError", "invalid_config")),
            "parsed body": ("ConfigError", "body_not_raw"),
            "promise of a body": ("ConfigError", "body_not_raw"),
            "transferred body": ("VerificationError", "signature_mismatch"),
            "number as a CNPJ": ("FiscalhookError", "invalid_identifier"),
        }

    @pytest.mark.parametrize("ref", ["ação", "\ufeff\x80\x9fÿ€😀", 'é\0"\n' * 9000], ids=len)
    def test_an_event_keeps_its_text_and_prints_no_secret(self, server, ref):
        envelope = {"id": "é", "evento": "nfe.autorizada", "dados": {"ref": ref, "cpf": "private"}}
        body = json.dumps(envelope, ensure_ascii=False)
        sent = {"secret": SECRET, "body": body, "headers": signature(body.encode())}
        seen = check(server, "event", sent)
        assert seen.pop("line").startswith('emissornfe "nfe.autorizada" id="é"')
        assert seen == {"refs": [ref] * 3, "body": ["Uint8Array", body], "frozen": True}
        server.wait_for(lambda: "nfe.autorizada" in server.output, "the printed event")
        assert SECRET not in server.output
        assert "private" not in server.output

    @pytest.mark.parametrize(("skew", "code"), [(-400, "too_old"), (400, "too_new")])
    def test_the_clock_is_the_hosts(self, server, skew, code):
        refused = check(server, "verify", sample(signed_at=int(time.time()) + skew))
        assert refused["error"]["code"] == f"timestamp_{code}"

    def test_memory_does_not_grow_with_verifiers_or_deliveries(self, server):
        early, late = check(server, "many", sample())
        assert late == early

    def test_an_oversized_body_is_refused_without_being_copied(self, server):
        seen = check(server, "large", {**sample(), "size": 100 * MIB})
        assert (seen["error"]["code"], seen["error"]["httpStatus"]) == ("body_too_large", 413)
        assert seen["grownTo"] < 16 * MIB
        assert seen["next"] == "evt_ação"

    def test_the_memory_of_a_large_body_is_given_back(self, server):
        seen = check(server, "large", {**sample(), "size": 32 * MIB, "maxBody": 32 * MIB})
        assert (seen["error"]["code"], seen["next"]) == ("signature_mismatch", "evt_ação")
        assert seen["keptBytes"] < 8 * MIB < seen["grownTo"]

    def test_a_panic_is_an_error_and_the_next_call_works(self, server):
        # Rust panics when asked for 2 GiB in 32 bits. The body only claims to be that long.
        sizes = {"size": 0, "claimedSize": 2**31, "maxBody": 2**31}
        seen = check(server, "large", {**sample(), **sizes})
        assert (seen["error"]["code"], seen["next"]) == ("internal_error", "evt_ação")
        assert re.match("this is a bug in .*capacity overflow", seen["error"]["message"], re.S)

    def test_the_manuals_worker_keeps_the_latest_state_and_refuses_a_forgery(self, site):
        def post(kind, ref, environment=b"producao", secret=SECRET):
            body = delivery(kind, ref).body.replace(b"homologacao", environment)
            headers = {"X-Webhook-Signature": signature(body, secret=secret)}
            return request(server.port, "POST", "/", body, headers)

        with serve(type(self).runtime, site, "manual.mjs") as server:
            assert post("authorized", "forged", secret="other") == (401, b"signature_mismatch")
            assert post("authorized", "test", environment=b"homologacao") == (200, b"ok")
            for kind in ("cancelled", "cancelled", "authorized"):
                assert post(kind, "real") == (200, b"ok")
            server.wait_for(lambda: '["authorized"' in server.output, "the last statement")
            statements = map(json.loads, re.findall("D1 (.*)", server.output))

        orders = sqlite3.connect(":memory:")
        orders.execute("CREATE TABLE orders (ref, status, version DEFAULT 0)")
        orders.execute("INSERT INTO orders (ref) VALUES ('forged'), ('test'), ('real')")
        assert [orders.execute(*it).rowcount for it in statements] == [1, 0, 0]
        assert [*orders.execute("SELECT status FROM orders")] == [(None,), (None,), ("cancelled",)]

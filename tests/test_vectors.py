"""The vector files themselves, checked without fiscalhook."""

import base64
import hmac
import json
import re

import jsonschema
import pytest
from support import ROOT
from support.deliveries import signature

FILES = {path.stem: json.loads(path.read_bytes()) for path in (ROOT / "vectors").glob("*.json")}
SCHEMA = json.loads((ROOT / "vectors/schema/vectors.schema.json").read_bytes())
AUTHENTIC = {None, "timestamp_too_old", "timestamp_too_new", "invalid_payload"}


@pytest.mark.parametrize("suite", sorted(FILES))
def test_a_file_fits_the_schema_and_its_count(suite):
    file = FILES[suite]
    jsonschema.validate(file, SCHEMA)
    assert (file["suite"], file["count"]) == (suite, len({case["name"] for case in file["cases"]}))


def is_signed_with(secret, case):
    body, headers = base64.b64decode(case["body_base64"]), str(case["headers"])
    match case["provider"]:
        case "emissornfe" | "emitza":
            at = re.search(r"\bt=(\d+)", headers)[1]
            return signature(body, at, secret)[-64:] in headers.lower()
        case "bling" | "nfeio":
            hash = "sha1" if case["provider"] == "nfeio" else "sha256"
            return hmac.digest(secret.encode(), body, hash).hex() in headers.lower()
        case "spedy":
            parts = {re.split("[-_]", name.lower())[-1]: it for name, it in case["headers"].items()}
            key = base64.b64decode(secret.removeprefix("whsec_") + "==")
            tag = hmac.digest(key, f"{parts['id']}.{parts['timestamp']}.".encode() + body, "sha256")
            return f"v1,{base64.b64encode(tag).decode()}" in headers
    return secret in [str(value).strip() for value in case["headers"].values()]


def is_signed(case):
    secrets = [secret.strip("\ufeff\r\n") for secret in case["secrets"] if secret]
    return any(is_signed_with(secret, case) for secret in secrets)


def test_pythons_hmac_agrees_on_which_deliveries_are_authentic():
    cases = FILES["signatures"]["cases"] + FILES["envelopes"]["cases"]
    compared = [case for case in cases if case.get("error") in {*AUTHENTIC, "signature_mismatch"}]
    assert compared
    for case in compared:
        assert is_signed(case) == (case.get("error") in AUTHENTIC), case["name"]


def test_pythons_hmac_writes_the_same_headers():
    signed = [case for case in FILES["signing"]["cases"] if "header" in case]
    assert signed
    for case in signed:
        body = base64.b64decode(case["body_base64"])
        assert signature(body, case["now"], case["secret"].strip()) == case["header"]

"""The forms in which Python hands over bodies, headers, secrets and options."""

import pickle
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from types import MappingProxyType

import pytest
from werkzeug.datastructures import EnvironHeaders, Headers

from fiscalhook import (
    AccessKey,
    Cnpj,
    ConfigError,
    Event,
    FiscalhookError,
    RetrySchedule,
    VerificationError,
    Verifier,
    sign,
    testing,
)

SECRET = "whsec_example"
NOW = 1_700_000_000
BODY = '{"id":"ação","evento":"webhook.teste"}'.encode()
NAME, CGI_NAME = "X-Webhook-Signature", "HTTP_X_WEBHOOK_SIGNATURE"
VALUE = sign(SECRET, BODY, now=NOW)
SURROGATE = "a\udc80"
CYCLE = {}
CYCLE["self"] = CYCLE


def verify(body=BODY, headers=VALUE, secrets=SECRET, now=NOW, **options):
    return Verifier("emissornfe", secrets, **options).verify(body, headers, now=now)


def deliver(**options):
    return testing.delivery("emissornfe", "nfe.autorizada", SECRET, now=NOW, **options)


@pytest.mark.parametrize("body", [BODY, BODY.decode(), bytearray(BODY), memoryview(BODY)])
def test_a_body_is_any_bytes_or_text(body):
    assert verify(body).body == BODY


@pytest.mark.parametrize(
    "headers",
    [
        VALUE,
        VALUE.encode(),
        {NAME: VALUE},
        {NAME.upper(): VALUE, 1: object()},
        {NAME: "", NAME.upper(): VALUE},
        {NAME.lower(): VALUE.split(",")},
        {CGI_NAME: VALUE, "wsgi.version": (1, 0)},
        MappingProxyType({NAME: VALUE}),
        Headers([(NAME, part) for part in VALUE.split(",")]),
        EnvironHeaders({CGI_NAME: VALUE}),
        [(b"host", b"example.com"), [NAME.lower().encode(), VALUE.encode()]],
        [(SURROGATE, SURROGATE), (NAME, VALUE)],
    ],
)
def test_headers_are_whatever_the_framework_has(headers):
    assert verify(headers=headers).id == "ação"
    assert Verifier("emissornfe", SECRET).verify_signature(BODY, headers, now=NOW) is None


@pytest.mark.parametrize("secrets", [[None, "", SECRET], ("whsec_old", SECRET), {SECRET}])
def test_secrets_are_one_or_several(secrets):
    assert verify(secrets=secrets).kind == "test"


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        (None, "missing_signature"),
        ({NAME: None}, "missing_signature"),
        (SURROGATE, "malformed_signature"),
        ({NAME: SURROGATE}, "malformed_signature"),
    ],
)
def test_a_bad_header_is_the_senders_fault(headers, code):
    with pytest.raises(VerificationError) as raised:
        verify(headers=headers)
    assert (raised.value.code, raised.value.http_status) == (code, 401)


@pytest.mark.parametrize("body", [None, {"id": "1"}, [1, 2], 5])
def test_a_parsed_body_is_not_raw(body):
    with pytest.raises(ConfigError) as raised:
        verify(body)
    assert raised.value.code == "body_not_raw"


@pytest.mark.parametrize(
    ("call", "name", "values"),
    [
        (verify, "body", [SURROGATE]),
        (verify, "headers", [5, [VALUE], [(NAME,)], {NAME: 5}]),
        (verify, "secrets", [None, [], 5, SECRET.encode(), {"shop": SECRET}, SURROGATE]),
        (verify, "now", ["1", True, float("nan"), 10**400]),
        (verify, "tolerance", ["300", False, -1, timedelta(minutes=5)]),
        (verify, "max_body", ["1", 0, 1.5]),
        (RetrySchedule, "provider", [None, 5, SURROGATE]),
        (RetrySchedule("emitza").delay_after, "attempt", [None, "1", True]),
        (Event.from_trusted, "values", [None, [], {"provider": "emitza", "body": SURROGATE}]),
        (deliver, "id", [5, SURROGATE]),
        (deliver, "created_at", [datetime.fromisoformat("2026-01-01"), "today", SURROGATE, []]),
        (deliver, "data", ["{}", {1: 2}, {"a": b""}, {"a": Decimal("NaN")}, CYCLE]),
    ],
)
def test_a_wrong_argument_is_a_config_error(call, name, values):
    for value in values:
        with pytest.raises(ConfigError) as raised:
            call(**{name: value})
        assert (raised.value.code, raised.value.http_status) == ("invalid_config", 500)
        assert SECRET not in str(raised.value)


@pytest.mark.parametrize("identifier", [Cnpj, AccessKey])
@pytest.mark.parametrize("text", [None, 11222333000181, SURROGATE])
def test_an_identifier_must_be_text(identifier, text):
    with pytest.raises(FiscalhookError) as raised:
        identifier.parse(text)
    assert raised.value.code == "invalid_identifier"


def test_an_error_survives_pickling():
    with pytest.raises(VerificationError) as raised:
        verify(b"{}")
    error = pickle.loads(pickle.dumps(raised.value))
    assert type(error) is VerificationError
    assert (error.args, error.code) == (raised.value.args, "signature_mismatch")


def test_a_verifier_does_not_print_its_secret():
    assert repr(Verifier("emitza", SECRET)) == "<fiscalhook.Verifier for emitza>"


WHEN = datetime(2023, 11, 14, 19, 0, 0, 250_000, timezone(timedelta(hours=-3)))


@pytest.mark.parametrize("created_at", [WHEN, WHEN.timestamp(), WHEN.isoformat()])
def test_a_test_delivery_takes_a_time_in_any_form(created_at):
    # emitza writes milliseconds, where EmissorNFe writes whole seconds.
    delivery = testing.delivery("emitza", "nfe.authorized", SECRET, created_at=created_at)
    assert Verifier("emitza", SECRET).verify(*delivery).created_at == WHEN


def test_a_test_delivery_keeps_decimals_and_datetimes_exact():
    total = Decimal("12345678901234567.89")
    note = verify(*deliver(data={"valor_total": total, "autorizada_em": WHEN})).note
    assert (note.total, note.authorized_at) == (total, WHEN)

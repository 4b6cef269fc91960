"""Signing and verifying go by Python's clock."""

import time
from datetime import datetime, timezone

import pytest
from freezegun import freeze_time
from samples import SECRET, delivery, event, receiver

from fiscalhook import VerificationError, Verifier, sign, testing

THEN = datetime(2024, 3, 1, 12, tzinfo=timezone.utc)


def test_freezegun_sets_the_time_of_signing():
    with freeze_time(THEN):
        assert sign(SECRET, b"{}").startswith(f"t={int(THEN.timestamp())},")
        assert (event().signed_at, event().created_at) == (THEN, THEN)


def test_freezegun_ages_a_delivery():
    verifier, hooks = Verifier("emissornfe", SECRET), receiver(id)
    with freeze_time(THEN) as clock:
        sample = delivery()
        clock.tick(300)
        assert hooks.handle(*sample).outcome == "handled"
        clock.tick(1)
        assert hooks.handle(*sample).outcome == "timestamp_too_old"
        for verify in (verifier.verify, verifier.verify_signature):
            with pytest.raises(VerificationError, match="signed 301 s ago"):
                verify(*sample)


def test_a_test_delivery_keeps_the_clocks_milliseconds(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: THEN.timestamp() + 0.25)
    sample = testing.delivery("emitza", "nfe.authorized", SECRET)
    assert Verifier("emitza", SECRET).verify(*sample).created_at.microsecond == 250_000

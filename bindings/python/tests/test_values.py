"""Events, notes and identifiers behave as Python's own values do."""

import copy
import gc
import json
import pickle
import pydoc
import random
import weakref
from datetime import timezone
from decimal import Decimal

import pytest

from fiscalhook import AccessKey, Cnpj, Event, Note, Verifier, sign, testing

SECRET = "whsec_example"
VERIFIER = Verifier("emissornfe", SECRET)


def authorized(**options):
    return VERIFIER.verify(*testing.delivery("emissornfe", "nfe.autorizada", SECRET, **options))


def test_times_are_aware_and_money_is_decimal():
    event = authorized()
    for time in (event.created_at, event.signed_at, event.note.authorized_at):
        assert time.tzinfo is timezone.utc
    assert repr(event.note.total) == repr(Decimal("115.00"))


def test_an_event_is_read_only():
    event = authorized()
    for target in (event, event.note):
        with pytest.raises(AttributeError):
            target.id = "other"


def test_data_is_built_once():
    event = authorized()
    assert event.data is event.data
    assert event.data == json.loads(event.body)["dados"]


def test_data_is_what_the_standard_library_would_read():
    chance = random.Random(2026)
    numbers = [
        f"{chance.getrandbits(bits)}{tail}"
        for bits in range(1, 200)
        for tail in ("", f".{chance.getrandbits(60)}", f"e{chance.randint(-400, 400)}")
    ]
    odd = ["-0", "-0.0", "1E+999", "-1e999", "9" * 4000, r'"\u0000\/\ud83d\ude00ç"', "[]"]
    data = '{"a":1,"a":[' + ",".join([*numbers, *odd, "[" * 125 + "]" * 125]) + "]}"
    body = '{"id":"1","evento":"x.y","dados":' + data + "}"
    assert repr(VERIFIER.verify(body, sign(SECRET, body)).data) == repr(json.loads(data))


def test_an_integer_too_long_for_python_does_not_lose_the_data():
    body = '{"id":"1","evento":"x.y","dados":{"ref":"a","n":' + "9" * 5000 + "}}"
    assert VERIFIER.verify(body, sign(SECRET, body)).data["ref"] == "a"


def test_a_cycle_through_data_is_collected():
    event, marker = authorized(), set()
    event.data["cycle"] = (event, marker)
    watch = weakref.ref(marker)
    del event, marker
    gc.collect()
    assert watch() is None


def test_to_dict_has_every_field_as_json():
    event = authorized()
    for value in (event, event.note):
        fields = {name for name in dir(value) if not name.startswith("_")}
        assert set(value.to_dict()) == fields - {"to_dict", "from_trusted"}
    assert Event.from_trusted(json.loads(json.dumps(event.to_dict()))) == event


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))]
)
def test_copies_are_equal_and_hash_alike(clone):
    event = Event.from_trusted({**authorized().to_dict(), "stale": True, "account": "shop"})
    assert (clone(event).stale, clone(event).account) == (True, "shop")
    key = AccessKey.parse(event.note.access_key)
    for value in (event, event.note, key, Cnpj.parse(key.issuer)):
        assert clone(value) == value
        assert hash(clone(value)) == hash(value)
        assert value != str(value)


def test_different_events_and_notes_differ():
    first, second = authorized(data={"numero": 1}), authorized(data={"numero": 2})
    assert first != second
    assert first.note != second.note


def test_repr_is_one_line_with_the_senders_text_escaped():
    shown = repr(authorized(id="a\n\x1b"))
    assert shown.startswith(r"Event(provider='emissornfe', id='a\n\x1b', type='nfe.autorizada'")
    assert "total=Decimal('115.00')" in shown


def test_identifiers_sort_as_their_text():
    cnpjs = sorted(map(Cnpj.parse, ["12.abc.345/01de-35", "11.222.333/0001-81"]))
    assert list(map(str, cnpjs)) == ["11222333000181", "12ABC34501DE35"]
    goias = AccessKey.parse("52060412ABC34501DE35550120000007801267301610")
    other = AccessKey.parse(authorized().note.access_key)
    assert (goias < other, goias > other) == (goias.value < other.value, goias.value > other.value)


def test_a_key_of_another_model_is_no_nfe():
    key = AccessKey.parse("35261011222333000181570010000000071445505080")
    assert (key.model, key.document) == ("57", "other")


def test_help_describes_each_field_of_a_note():
    assert "SEFAZ's status code" in pydoc.plain(pydoc.render_doc(Note))

"""Histories and queries, as Python sees them. The vectors have their rules."""

import asyncio
import json
import pickle
from datetime import timezone

import pytest
from samples import event, receiver

from fiscalhook import ConfigError, Event, Inbox

NOTE = {"ref": "P-1", "cnpj_emitente": "11222333000181", "ambiente": "homologacao"}


def test_an_entry_has_every_field_and_a_list_takes_an_account():
    inbox, sample = Inbox(":memory:"), event(data={"ref": "P-1"})
    inbox.put(sample, account="a")
    inbox.next().fail("down")
    [entry] = inbox.history("P-1", account="a")
    assert (entry.id, entry.type, entry.account) == (sample.id, sample.type, "a")
    assert (entry.error, entry.at.tzinfo) == ("down", timezone.utc)
    assert "outcome='handler_failed'" in repr(entry)
    assert [len(inbox.list(account=name)) for name in "ab"] == [1, 0]


def test_a_missing_reference_erases_nothing():
    inbox = Inbox(":memory:")
    inbox.put(event(), account="a")
    with pytest.raises(ConfigError, match="ref"):
        inbox.erase(None, account="a")
    assert len(inbox.list()) == 1


def test_a_querys_event_reaches_an_async_handler_and_survives_a_job_queue():
    hooks, seen = receiver(), []

    @hooks.on("cancelled")
    async def keep(event):
        seen.append(event)

    reply = asyncio.run(hooks.reconcile_async(json.dumps(NOTE).encode(), kind="cancelled"))
    [query] = seen
    assert (reply.outcome, query.origin, query.data) == ("handled", "query", NOTE)
    for copy in (pickle.loads(pickle.dumps(query)), Event.from_trusted(query.to_dict())):
        assert copy.to_dict() == query.to_dict()


def test_a_parsed_note_is_refused_by_name():
    with pytest.raises(ConfigError, match=r"note must be .* before any parsing"):
        receiver().reconcile(NOTE, kind="authorized")

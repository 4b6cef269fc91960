"""Events and errors through the serialisers of job queues and of logging."""

import copy
import json
import logging.handlers
import pickle
import queue

import celery
import dramatiq
import kombu.serialization
import pytest
import rq.serializers
from samples import SECRET, event, raising, receiver
from snippets import run_snippet

from fiscalhook import Dedup, Event, FiscalhookError, RetryLater, Verifier, sign


@pytest.fixture
def sample():
    values = event(data={"mensagem": "ação ☕", "n": 10**30}).to_dict()
    return Event.from_trusted({**values, "stale": True, "account": "shop", "attempt": 3})


def through_celery(value):
    run_snippet(5)
    content_type, encoding, payload = kombu.serialization.dumps([value], "json")
    return kombu.serialization.loads(payload, content_type, encoding)[0]


def through_rq(value):
    serializer = rq.serializers.resolve_serializer()
    return serializer.loads(serializer.dumps(value))


def through_dramatiq(value):
    message = dramatiq.Message("default", "invoice", (value.to_dict(),), {}, {})
    return Event.from_trusted(*dramatiq.Message.decode(message.encode()).args)


def as_a_celery_result(error):
    backend = celery.Celery(backend="cache+memory://", set_as_current=False).backend
    return backend.exception_to_python(json.loads(json.dumps(backend.prepare_exception(error))))


@pytest.mark.parametrize("send", [through_celery, through_rq, through_dramatiq, copy.deepcopy])
def test_an_event_arrives_whole(sample, send):
    arrived = send(sample)
    assert (arrived, arrived.to_dict()) == (sample, sample.to_dict())
    assert (arrived.attempt, arrived.data["n"]) == (3, 10**30)


@pytest.mark.parametrize("send", [as_a_celery_result, through_rq, copy.copy, copy.deepcopy])
def test_an_error_keeps_its_class_its_message_and_its_code(send, tmp_path):
    for fail in (
        lambda: Verifier("emitza", "s").verify(b"{}", {}),
        lambda: Verifier("emitza", None),
        lambda: Dedup(tmp_path / "absent/hooks.db").claim(event()),
    ):
        with pytest.raises(FiscalhookError) as raised:
            fail()
        error, arrived = raised.value, send(raised.value)
        assert (type(arrived), str(arrived)) == (type(error), error.args[0])
        assert (arrived.code, arrived.http_status) == (error.code, error.http_status)
    assert send(RetryLater(2.5)).seconds == 2.5


def test_records_and_observations_cross_a_process_boundary(sample, monkeypatch):
    records, seen, logger = queue.SimpleQueue(), [], logging.getLogger("fiscalhook")
    monkeypatch.setattr(logger, "handlers", [logging.handlers.QueueHandler(records)])
    hooks = receiver(raising(ValueError("no stock")))
    hooks.observe(seen.append)
    hooks.handle(sample.body, sign(SECRET, sample.body))
    logger.error("got %s", sample, extra={"event": sample})

    failure, own, observed = pickle.loads(pickle.dumps([records.get(), records.get(), *seen]))
    assert "no stock" in failure.getMessage()
    assert (own.event, own.getMessage()) == (sample, f"got {sample!r}")
    assert (observed.event.id, observed.error.args) == (sample.id, ("no stock",))

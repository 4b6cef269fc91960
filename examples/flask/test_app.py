import runpy
from pathlib import Path

import pytest

from fiscalhook.testing import delivery

SECRET = "whsec_example"


@pytest.fixture
def client(monkeypatch, tmp_path):
    monkeypatch.setenv("WEBHOOK_SECRET", SECRET)
    monkeypatch.setenv("NFE_ENVIRONMENT", "production")
    monkeypatch.setenv("DATA_DIR", str(tmp_path / "data"))
    return runpy.run_path(str(Path(__file__).with_name("app.py")))["app"].test_client()


def send(client, event_type, minute, ambiente="producao"):
    data = {"ref": "P-1", "ambiente": ambiente}
    created_at = f"2026-10-04T15:{minute}:00-03:00"
    body, headers = delivery("emissornfe", event_type, SECRET, data=data, created_at=created_at)
    return client.post("/hooks/emissornfe", data=body, headers=headers).json["outcome"]


def test_an_order_follows_its_note(client):
    steps = {
        "nfe.rejeitada": "rejected",
        "nfe.autorizada": "authorized",
        "nfe.cancelada": "cancelled",
    }
    for minute, (event_type, status) in enumerate(steps.items(), 10):
        assert send(client, event_type, minute) == "handled"
        assert client.get("/orders/P-1").json["status"] == status
    assert len(client.get("/orders/P-1").json["accessKey"]) == 44


def test_a_late_authorization_does_not_undo_a_cancellation(client):
    send(client, "nfe.cancelada", 20)
    assert send(client, "nfe.autorizada", 10) == "stale"
    assert client.get("/orders/P-1").json["status"] == "cancelled"


def test_a_homologation_note_makes_no_order(client):
    assert send(client, "nfe.autorizada", 10, ambiente="homologacao") == "ignored"
    assert client.get("/orders/P-1").status_code == 404

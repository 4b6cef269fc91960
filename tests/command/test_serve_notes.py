"""The query routes of `serve`, on both outboxes."""

import json
import os

import jsonschema
import pytest
from support.command import TOKEN, Platform
from support.deliveries import request
from support.processes import wait_until
from support.servers import new_database
from support.sinks import sink

SHOP, OTHER_SHOP = "11222333000181", "11444777000161"


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "outbox.db"
    return new_database(os.environ["FISCALHOOK_TEST_POSTGRES"])


@pytest.fixture
def api(store):
    with Platform(store, "--allow-loopback") as api:
        yield api


@pytest.fixture
def emitza(store):
    with Platform(store, provider="emitza") as api:
        yield api


def publish(api, name, minute=0, **data):
    data = {"ref": "P-1", "cnpj_emitente": SHOP, "status": name, **data}
    api.publish(evento=f"nfe.{name}", criado_em=f"2026-10-04T15:{minute:02}:00Z", dados=data)
    return data


def raw(api, path):
    return request(api.port, "GET", path, None, {"Authorization": f"Bearer {TOKEN}"})


def test_the_latest_state_wins_whatever_the_order_of_publishing(api):
    rejected = publish(api, "rejeitada", 1)
    publish(api, "pendente", 0)
    assert api.call("GET", "/nfe/P-1") == (200, rejected)
    rejected_again = publish(api, "rejeitada", 1, status_sefaz="778")
    assert api.call("GET", "/nfe/P-1") == (200, rejected_again)
    cancelled = publish(api, "cancelada", 3)
    publish(api, "autorizada", 2)
    publish(api, "cce_recusada", 4)
    assert api.call("GET", "/nfe/P-1") == (200, cancelled)


def test_the_answer_has_the_bytes_that_the_webhook_carried(api):
    data = '{"valor_total":115.10,"ref":"Nº 7/26","n":12345678901234567890123,"x":"\\ud83d"}'
    with sink() as server:
        api.register(server.url)
        api.call("POST", "/events", f'{{"evento":"nfe.autorizada","dados":{data}}}'.encode())
        wait_until(lambda: server.requests, "the delivery")
    status, answer = raw(api, "/nfe/N%C2%BA%207%2F26")
    assert (status, answer) == (200, data.replace("º", "\\u00ba").replace("/", "\\/").encode())
    assert server.requests[0][1].endswith(b'"dados":%s}' % answer)


def test_only_the_whole_ref_in_the_callers_account_is_found(api):
    note = publish(api, "autorizada", ref="P-10", mensagem="P-2")
    for ref, path in [(7, "7"), ("é", "%C3%A9")]:
        odd = publish(api, "autorizada", ref=ref)
        assert api.call("GET", f"/nfe/{path}") == (200, odd)
    assert api.call("GET", "/nfe/P-10") == (200, note)
    for path in ("/nfe/P-1", "/nfe/P-2", "/nfe/p-10", "/nfe/%25", "/nfe/%00", "/v1/nfe/P-10"):
        status, problem = api.call("GET", path)
        assert (status, problem["codigo"]) == (404, "nao_encontrado")
    assert api.call("GET", "/nfe/P-10", X_Account="other")[0] == 404
    assert api.call("GET", "/nfe/P-10", Authorization="")[0] == 401


def test_a_ref_that_two_companies_have_needs_the_company(api):
    ours = publish(api, "autorizada")
    assert api.call("GET", f"/nfe/P-1?cnpj_emitente={OTHER_SHOP}")[0] == 404
    theirs = publish(api, "cancelada", 1, cnpj_emitente=OTHER_SHOP)
    assert api.call("GET", "/nfe/P-1?cnpj_emitente=11.222.333/0001-81") == (200, ours)
    assert api.call("GET", f"/nfe/P-1?cnpj_emitente={OTHER_SHOP}") == (200, theirs)
    for query in ("", "?cnpj_emitente=1"):
        status, problem = api.call("GET", f"/nfe/P-1{query}")
        assert (status, problem["mensagem"].partition(":")[0]) == (422, "cnpj_emitente")


def test_a_test_note_does_not_hide_the_real_one(api):
    real = publish(api, "rejeitada", ambiente="producao")
    publish(api, "cancelada", 1, ambiente="homologacao")
    assert api.call("GET", "/nfe/P-1") == (200, real)


def test_a_note_is_found_among_more_lookalikes_than_are_read_at_once(api):
    for number in range(120):
        api.publish(id=f"a-{number}", dados={"ref": f"P-1{number}"})
    api.publish(id="z", dados={"ref": "P-1"})
    assert api.call("GET", "/nfe/P-1") == (200, {"ref": "P-1"})


def test_emitza_finds_a_note_by_its_id_and_adds_a_missing_status(emitza):
    def publish(event, data):
        assert emitza.call("POST", "/events", f'{{"event":"{event}","data":{data}}}')[0] == 202

    for kind in ("failed", "rejected", "authorized", "denied", "cancelled"):
        publish(f"nfe.{kind}", f'{{"id":"{kind}","total":1.50}}')
        expected = f'{{"id":"{kind}","total":1.50,"status":"{kind}"}}'
        assert raw(emitza, f"/v1/nfe/{kind}") == (200, expected.encode())

    publish("nfe.authorized", '{"id":"n-1","externalId":"P-1","status":null}')
    publish("nfe.correction_registered", '{"id":"n-1"}')
    assert emitza.call("GET", "/v1/nfe/n-1")[1]["status"] == "authorized"
    publish("nfe.cancelled", '{"status":"CANCELED","id":"n-1"}')
    assert raw(emitza, "/v1/nfe/n-1") == (200, b'{"status":"CANCELED","id":"n-1"}')

    publish("nfse.authorized", '{"id":"s-1"}')
    for path in ("/v1/nfe/P-1", "/v1/nfe/s-1", "/nfe/P-1"):
        status, problem = emitza.call("GET", path)
        assert (status, problem["code"]) == (404, "not_found")


@pytest.mark.parametrize(
    ("provider", "path", "parameters", "event"),
    [
        ("emissornfe", "/nfe/{ref}", ["ref", "cnpj_emitente"], ("evento", "nfe.denegada", "dados")),
        ("emitza", "/v1/nfe/{id}", ["id"], ("event", "nfe.denied", "data")),
    ],
)
def test_the_openapi_document_describes_the_query(provider, path, parameters, event, tmp_path):
    with Platform(tmp_path / "outbox.db", provider=provider) as api:
        api.call("POST", "/events", {event[0]: event[1], event[2]: {parameters[0]: "n"}})
        note = json.loads(raw(api, path.format(ref="n", id="n"))[1])
        document = api.call("GET", "/openapi.json")[1]
    operation = document["paths"][path]["get"]
    assert [each["name"] for each in operation["parameters"]] == ["X-Account", *parameters]
    schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
    jsonschema.validate(note, {**schema, "components": document["components"]})
    assert note[parameters[0]] == "n"

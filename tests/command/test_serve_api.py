"""The routes of `serve`. Every reply is also checked against the server's own OpenAPI document."""

import re
import socket
from urllib.parse import urlsplit

import jsonschema
import pytest
from support.command import TOKEN, Platform
from support.processes import wait_until
from support.sinks import sink

UNUSED = "http://127.0.0.1:9/hooks"


class Checked(Platform):
    def call(self, method, path, body=None, **headers):
        status, reply = super().call(method, path, body, **headers)
        document = super().call("GET", "/openapi.json")[1]
        schema = {"$ref": "#/components/schemas/Problem"}
        if status < 300:
            [route] = (
                methods[method.lower()]
                for pattern, methods in document["paths"].items()
                if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern), urlsplit(path).path)
            )
            content = route["responses"][str(status)].get("content")
            schema = content["application/json"]["schema"] if content else {"type": "null"}
        jsonschema.validate(reply, {**schema, "components": document["components"]})
        return status, reply


@pytest.fixture
def api(tmp_path):
    with Checked(tmp_path / "outbox.db", "--allow-loopback") as api:
        yield api


@pytest.fixture
def emitza(tmp_path):
    with Checked(tmp_path / "outbox.db", "--allow-loopback", provider="emitza") as api:
        yield api


def routes(api):
    paths = api.call("GET", "/openapi.json", Authorization="")[1]["paths"]
    return {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


def test_the_routes_are_the_documented_ones_and_our_three(api, emitza):
    ours = {"POST /events", "GET /health", "GET /openapi.json"}
    one = "/webhooks/{id}"
    assert routes(api) == ours | {
        "POST /webhooks", "GET /webhooks", f"GET {one}", f"PATCH {one}", f"DELETE {one}",
        f"POST {one}/segredo", f"POST {one}/teste", f"GET {one}/entregas",
        f"POST {one}/entregas/{{entrega}}/reenviar", "GET /nfe/{ref}",
    }  # fmt: skip
    assert routes(emitza) == ours | {
        "POST /v1/webhooks", "GET /v1/webhooks", f"DELETE /v1{one}", f"POST /v1{one}/test",
        "GET /v1/nfe/{id}",
    }  # fmt: skip
    assert emitza.call("GET", "/webhooks")[1]["code"] == "not_found"
    assert api.call("PUT", "/webhooks")[0] == 405


def test_a_webhook_from_creation_to_removal(api):
    events = ["nfe.autorizada", "nfe.rejeitada", "nfe.cancelada"]
    webhook = api.register(UNUSED, eventos=events, descricao="ERP producao")
    path, secret = f"/webhooks/{webhook['id']}", webhook.pop("segredo")
    assert re.fullmatch(r"whsec_[A-Za-z0-9]{40}", secret)
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}\+00:00", webhook["criado_em"])
    assert webhook == {
        "id": webhook["id"], "url": UNUSED, "eventos": sorted(events), "cnpj_emitente": None,
        "descricao": "ERP producao", "ativo": True, "criado_em": webhook["criado_em"],
    }  # fmt: skip
    assert api.call("GET", path) == (200, webhook)
    assert api.call("GET", "/webhooks")[1]["data"] == [webhook]

    changes = {"ativo": False, "eventos": None, "cnpj_emitente": "11222333000181"}
    assert api.call("PATCH", path, changes) == (200, webhook | changes)
    assert api.call("POST", f"{path}/segredo")[1]["segredo"] != secret
    assert [api.call("DELETE", path)[0], api.call("GET", path)[0]] == [204, 404]
    assert secret not in api.output


def test_what_get_returned_can_be_patched_back(api):
    webhook = api.register(UNUSED, eventos=["nfe.autorizada"], descricao="ERP")
    path = f"/webhooks/{webhook['id']}"
    paused = api.call("GET", path)[1] | {"ativo": False}
    schema = api.call("GET", "/openapi.json")[1]["components"]["schemas"]["Changes"]
    jsonschema.validate(paused, schema)
    assert api.call("PATCH", path, paused) == (200, paused)
    assert api.call("PATCH", path, {"id": "other", "criado_em": "never"}) == (200, paused)
    # Ignoring a secret would leave its caller believing that it was set.
    assert api.call("PATCH", path, {"segredo": "whsec_mine"})[0] == 422


def test_only_emitza_lets_a_webhook_list_the_test_event(api, emitza):
    with sink() as server:
        webhook = emitza.register(server.url, events=["webhook.test"])
        assert webhook["events"] == ["webhook.test"]
        event = {"event": "nfe.authorized", "data": {}}
        assert emitza.call("POST", "/events", event)[1]["deliveries"] == 0
        assert emitza.call("POST", f"/v1/webhooks/{webhook['id']}/test")[1]["status"] == "delivered"
    assert api.call("POST", "/webhooks", {"url": UNUSED, "eventos": ["webhook.teste"]})[0] == 422


def test_history_has_the_documented_fields_pages_and_resend(api):
    with sink() as server:
        webhook = api.register(server.url)
        path = f"/webhooks/{webhook['id']}"
        status, test = api.call("POST", f"{path}/teste")
        assert (status, test) == (200, {
            **{name: test[name] for name in ("id", "evento_id", "entregue_em", "criado_em")},
            "evento": "webhook.teste", "status": "entregue", "tentativas": 1,
            "proxima_tentativa_em": None, "ultimo_status_http": 200, "ultimo_erro": None,
            "ultima_resposta": "ok",
        })  # fmt: skip
        status, resent = api.call("POST", f"{path}/entregas/{test['id']}/reenviar")
        assert (status, resent["evento_id"], resent["status"]) == (
            201,
            test["evento_id"],
            "pendente",
        )
        for _ in range(24):
            api.publish()
        wait_until(
            lambda: api.history(webhook, "status=entregue")["meta"]["total"] == 26, "delivery"
        )

    first = api.history(webhook, "status=entregue")
    assert first["meta"] == {"current_page": 1, "last_page": 2, "per_page": 25, "total": 26}
    following = f"{path}/entregas?status=entregue&page=2"
    assert (
        first["links"]["next"]
        == first["links"]["last"]
        == f"http://127.0.0.1:{api.port}{following}"
    )
    second = api.call("GET", following)[1]
    assert (len(first["data"]), second["data"], second["links"]["next"]) == (25, [test], None)
    assert api.history(webhook, "status=falhou")["data"] == []


def test_emitza_has_its_own_names_and_limit(emitza):
    with sink() as server:
        webhook = emitza.register(server.url, events=["nfse.authorized"])
        assert webhook.keys() == {"secret", "id", "url", "events", "createdAt"}
        test = emitza.call("POST", f"/v1/webhooks/{webhook['id']}/test")[1]
        assert (test["event"], test["status"]) == ("webhook.test", "delivered")
    statuses = [emitza.call("POST", "/v1/webhooks", {"url": UNUSED}) for _ in range(5)]
    assert (statuses[3][0], statuses[4][0], statuses[4][1]["code"]) == (201, 422, "webhook_limit")
    assert emitza.call("DELETE", f"/v1/webhooks/{webhook['id']}") == (204, None)
    assert len(emitza.call("GET", "/v1/webhooks")[1]["data"]) == 4


def test_accounts_have_their_own_webhooks_and_limit(api):
    path = f"/webhooks/{[api.register(UNUSED) for _ in range(10)].pop()['id']}"
    status, problem = api.call("POST", "/webhooks", {"url": UNUSED}, X_Account="default")
    assert (status, problem["codigo"]) == (422, "limite_de_webhooks")
    assert api.call("GET", "/webhooks", X_Account="other")[1]["data"] == []
    assert api.call("DELETE", path, X_Account="other")[0] == 404
    assert api.call("POST", "/webhooks", {"url": UNUSED}, X_Account="other")[0] == 201
    assert api.call("GET", "/webhooks", X_Account="")[1]["mensagem"].startswith("X-Account:")


def test_publishing_an_id_again_says_so(api):
    api.register(UNUSED, ativo=False)
    event = {"id": "evt-1", "evento": "nfe.denegada", "dados": {}}
    assert [api.call("POST", "/events", event) for _ in range(2)] == [
        (202, {"id": "evt-1", "entregas": 1, "duplicado": False}),
        (202, {"id": "evt-1", "entregas": 0, "duplicado": True}),
    ]


def test_bad_input_names_its_field_and_stores_nothing(api):
    kept = api.register(UNUSED, ativo=False)
    for method, path, body, status, field in [
        ("POST", "/webhooks", b"{", 400, "body"),
        ("POST", "/webhooks", b"[]", 400, "body"),
        ("POST", "/webhooks", {}, 422, "url"),
        ("POST", "/webhooks", {"url": 7}, 422, "url"),
        ("POST", "/webhooks", {"url": "https://u:p@127.0.0.1/"}, 422, "url"),
        ("POST", "/webhooks", {"url": UNUSED, "eventos": ["nfe.nova"]}, 422, "eventos"),
        ("POST", "/webhooks", {"url": UNUSED, "eventos": "nfe.autorizada"}, 422, "eventos"),
        ("POST", "/webhooks", {"url": UNUSED, "events": []}, 422, 'unknown field: "events"'),
        (
            "PATCH",
            f"/webhooks/{kept['id']}",
            {"ativo": True, "cnpj_emitente": "1"},
            422,
            "cnpj_emitente",
        ),
        ("PATCH", f"/webhooks/{kept['id']}", {"ativo": "false"}, 422, "ativo"),
        ("GET", f"/webhooks/{kept['id']}/entregas?status=ok", None, 422, "status"),
        ("GET", "/webhooks?page=0", None, 422, "page"),
        ("POST", "/events", b"\xff", 400, "body"),
        ("POST", "/events", {"evento": "nfe.nova", "dados": {}}, 422, "evento"),
        ("POST", "/events", {"id": "a\r\nX: 1", "evento": "nfe.denegada", "dados": {}}, 422, "id"),
    ]:
        got, problem = api.call(method, path, body)
        assert (got, problem["mensagem"][: len(field)]) == (status, field)
    kept.pop("segredo")
    assert (api.call("GET", "/webhooks")[1]["data"], api.history(kept)["data"]) == ([kept], [])


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 9999999999\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n100001\r\n" + b" " * 0x100001,
    ],
    ids=["declared", "chunked"],
)
def test_an_oversized_body_is_refused_before_it_ends(api, rest):
    with socket.create_connection(("127.0.0.1", api.port), timeout=10) as client:
        client.sendall(
            f"POST /events HTTP/1.1\r\nAuthorization: Bearer {TOKEN}\r\n".encode() + rest
        )
        assert client.recv(12) == b"HTTP/1.1 413"


def test_loopback_is_refused_without_the_option(tmp_path):
    with Checked(tmp_path / "outbox.db") as api:
        for url in (UNUSED, "https://localhost/hooks"):
            assert api.call("POST", "/webhooks", {"url": url})[0] == 422


def test_without_a_token_one_is_made_up_and_required(tmp_path):
    with Checked(tmp_path / "outbox.db", FISCALHOOK_TOKEN="") as api:
        token = re.search(r"FISCALHOOK_TOKEN=(\w{48})", api.output)[1]
        tried = ["", "Bearer ", f"Bearer {token[:-1]}", f"Basic {token}", f"bearer {token}"]
        statuses = [api.call("GET", "/webhooks", Authorization=each)[0] for each in tried]
        assert statuses == [401, 401, 401, 401, 200]
        assert api.call("GET", "/health", Authorization="") == (200, {"status": "ok"})

"""Deliveries written and signed without fiscalhook, and a client that posts them."""

import hashlib
import hmac
import http.client
import json
import time
import uuid
from dataclasses import dataclass

SECRET = "whsec_only_for_tests"
PROVIDERS = ("emissornfe", "emitza")
ACCESS_KEY = "35261011222333000181550010000000071445505082"
HEADER = {"emissornfe": "X-Webhook-Signature", "emitza": "X-Fiscal-Signature"}
EMISSORNFE_TYPES = {
    "rejected": "nfe.rejeitada",
    "authorized": "nfe.autorizada",
    "cancelled": "nfe.cancelada",
}


@dataclass(frozen=True)
class Delivery:
    id: str
    body: bytes
    headers: dict


def signature(body, at=None, secret=SECRET):
    at = int(time.time()) if at is None else at
    tag = hmac.new(secret.encode(), f"{at}.".encode() + body, hashlib.sha256).hexdigest()
    return f"t={at},v1={tag}"


def delivery(kind="authorized", ref=None, *, provider="emissornfe", id=None, signed_at=None):
    """A homologation note's event. All are created in one second, the hardest case to order."""
    id = id or str(uuid.uuid4())
    ref = ref or id
    if provider == "emissornfe":
        note = {"ref": ref, "cnpj_emitente": "11222333000181", "ambiente": "homologacao"}
        envelope = {
            "id": id,
            "evento": EMISSORNFE_TYPES[kind],
            "criado_em": "2026-10-04T15:50:12+00:00",
            "dados": {**note, "chave_nfe": ACCESS_KEY, "valor_total": 115},
        }
    else:
        note = {"id": f"note-{ref}", "externalId": ref, "environment": "homologation"}
        envelope = {
            "id": id,
            "event": f"nfe.{kind}",
            "createdAt": "2026-10-04T15:50:12.000Z",
            "data": {**note, "accessKey": ACCESS_KEY},
        }
    body = json.dumps(envelope).encode()
    headers = {"Content-Type": "application/json", HEADER[provider]: signature(body, signed_at)}
    return Delivery(id, body, headers)


def focusnfe_delivery(kind, ref, token=SECRET):
    status = {"rejected": "erro_autorizacao", "authorized": "autorizado", "cancelled": "cancelado"}
    note = {"cnpj_emitente": "11222333000181", "ref": ref, "chave_nfe": f"NFe{ACCESS_KEY}"}
    body = json.dumps({**note, "status": status[kind]}).encode()
    return Delivery(hashlib.sha256(body).hexdigest(), body, {"Authorization": token})


def nfeio_delivery(kind, ref, secret=SECRET):
    action, status = {
        "rejected": ("issued_error", "Error"),
        "authorized": ("issued_successfully", "Issued"),
        "cancelled": ("cancelled_successfully", "Cancelled"),
    }[kind]
    note = {"id": f"note-{ref}", "externalId": ref, "environment": "Development", "status": status}
    body = json.dumps({"action": action, "payload": note}).encode()
    tag = hmac.digest(secret.encode(), body, "sha1").hex().upper()
    return Delivery(hashlib.sha256(body).hexdigest(), body, {"X-Hub-Signature": f"sha1={tag}"})


def request(port, method, path, body=None, headers=None):
    """Returns the status and the body of a loopback server's answer."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def post(port, path, sent):
    """Returns the status and the outcome of a receiver's reply."""
    status, body = request(port, "POST", path, sent.body, sent.headers)
    return status, json.loads(body)["outcome"]

"""The samples that the `schemes` scripts verify, and where a plain receiver finds their fields."""

import base64
import json

from support.providers import AUTHORIZATIONS, SECRET, header_of

import fiscalhook

# The scheme, and the keys of the id, the type, the note and the note's status.
PROVIDERS = {
    "focusnfe": ("token", None, "status", None, "status"),
    "asaas": ("token", "id", "event", "invoice", "status"),
    "plugnotas": ("token", None, "status", None, "status"),
    "enotas": ("token", None, "nfeStatus", None, "nfeStatus"),
    "bling": ("HMAC of the body", "eventId", "event", "data", "situacao"),
    "nfeio": ("HMAC of the body", None, "action", "payload", "status"),
    "spedy": ("Standard Webhooks", "id", "event", "data", "status"),
}


def case(provider):
    header = header_of(provider)
    body, headers = fiscalhook.testing.delivery(
        provider, AUTHORIZATIONS[provider], SECRET, header=header
    )
    key = SECRET[6:] if provider == "spedy" else base64.b64encode(SECRET.encode()).decode()
    return {
        **dict(zip(("scheme", "id", "type", "note", "status"), PROVIDERS[provider], strict=True)),
        "provider": provider,
        "secret": SECRET,
        "key": key,
        "header": header,
        "name": list(headers)[-1].lower(),
        "headers": {name.lower(): value for name, value in headers.items()},
        "body": body.decode(),
    }


def write(path):
    path.write_text(json.dumps([case(provider) for provider in PROVIDERS]))
    return path

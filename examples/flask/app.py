"""Receives the webhooks of EmissorNFe and emitza."""

import os

from flask import Flask, request

import fiscalhook

app = Flask(__name__)
# Flask stops reading here, so an oversized body never fills the memory.
app.config["MAX_CONTENT_LENGTH"] = 8 * 2**20

verifiers = {
    provider: fiscalhook.Verifier(provider, os.environ.get("WEBHOOK_SECRET"))
    for provider in ("emissornfe", "emitza")
}


@app.post("/hooks/<any(emissornfe, emitza):provider>")
def receive(provider: str) -> dict[str, str | None]:
    # The signature covers the raw bytes, so pass get_data(), never get_json().
    event = verifiers[provider].verify(request.get_data(), request.headers)
    return {
        "id": event.id,
        "kind": event.kind,
        "ref": event.ref,
        "accessKey": event.note.access_key if event.note else None,
    }


@app.errorhandler(fiscalhook.FiscalhookError)
def refuse(error: fiscalhook.FiscalhookError) -> tuple[dict[str, str], int]:
    app.logger.warning("refused a delivery: %s", error)
    return {"error": error.code}, error.http_status


@app.errorhandler(413)
def refuse_unread(_: Exception) -> tuple[dict[str, str], int]:
    return {"error": "body_too_large"}, 413


if __name__ == "__main__":
    app.run(host="127.0.0.1", port=int(os.environ.get("PORT", "8000")))

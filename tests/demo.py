"""Sends good and bad deliveries to the three example apps, and checks each answer."""

import json
import signal
import sys
import time
from dataclasses import replace

from support.deliveries import delivery, focusnfe_delivery, nfeio_delivery, post, request
from support.examples import EXAMPLES, example

# A signed time and body, a token, and a signed body. Each app has one set of handlers for all.
PROVIDERS = {"emissornfe": delivery, "focusnfe": focusnfe_delivery, "nfeio": nfeio_delivery}


def forgeries(provider, ref):
    event = PROVIDERS[provider]("cancelled", ref)
    if provider == "focusnfe":
        yield "a guessed token", focusnfe_delivery("cancelled", ref, "guess"), 401
        return
    # NFE.io would never send an event again after a 401, and the fault might be our own secret.
    status = 503 if provider == "nfeio" else 401
    yield "a tampered body", replace(event, body=event.body.replace(b"order-", b"other-")), status


def story(provider):
    """Yields what is sent, the reply it must get, and the order's status afterwards."""
    ref = f"order-{provider}"
    rejection, genuine, cancellation = (
        PROVIDERS[provider](kind, ref) for kind in ("rejected", "authorized", "cancelled")
    )
    yield "a rejection", rejection, (200, "handled"), "rejected"
    yield "a genuine authorization", genuine, (200, "handled"), "authorized"
    yield "the same again", genuine, (200, "duplicate"), "authorized"
    for what, forged, status in forgeries(provider, ref):
        yield what, forged, (status, "signature_mismatch"), "authorized"
    if provider == "emissornfe":
        replayed = delivery("cancelled", ref, signed_at=int(time.time()) - 3600)
        yield "a replay an hour old", replayed, (401, "timestamp_too_old"), "authorized"
    yield "a cancellation", cancellation, (200, "handled"), "cancelled"
    # With no id of its own, a late copy is the same body.
    outcome = "stale" if provider == "emissornfe" else "duplicate"
    late = PROVIDERS[provider]("authorized", ref)
    yield "a late authorization", late, (200, outcome), "cancelled"


def count_wrong_answers(port):
    wrong = 0
    for provider in PROVIDERS:
        for what, sent, expected, expected_order in story(provider):
            status, outcome = post(port, f"/hooks/{provider}", sent)
            order = json.loads(request(port, "GET", f"/orders/order-{provider}")[1]).get("status")
            line = f"  {provider:<11} {what:<24} {status} {outcome:<19} order: {order}"
            if ((status, outcome), order) != (expected, expected_order):
                wrong += 1
                line += f"  WRONG: expected {expected}, order: {expected_order}"
            print(line)
    return wrong


def main():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    wrong = 0
    for name in EXAMPLES:
        with example(name) as port:
            print(f"\nexamples/{name} on http://127.0.0.1:{port}")
            wrong += count_wrong_answers(port)
    if wrong:
        sys.exit(f"\n{wrong} answers were wrong.")
    print("\nEvery answer was right.")


if __name__ == "__main__":
    main()

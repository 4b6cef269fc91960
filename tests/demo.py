"""Sends good and bad deliveries to the three example apps, and checks each answer."""

import json
import signal
import sys
import time
from dataclasses import replace

from support.deliveries import PROVIDERS, delivery, post, request
from support.examples import EXAMPLES, example


def story(provider):
    """Yields what is sent, the reply it must get, and the order's status afterwards."""

    def event(kind, **options):
        return delivery(kind, f"order-{provider}", provider=provider, **options)

    genuine, cancellation = event("authorized"), event("cancelled")
    tampered = replace(genuine, body=genuine.body.replace(b"0071", b"0099"))
    replayed = event("cancelled", signed_at=int(time.time()) - 3600)
    yield "a rejection", event("rejected"), (200, "handled"), "rejected"
    yield "a genuine authorization", genuine, (200, "handled"), "authorized"
    yield "the same again", genuine, (200, "duplicate"), "authorized"
    yield "a tampered body", tampered, (401, "signature_mismatch"), "authorized"
    yield "a replay an hour old", replayed, (401, "timestamp_too_old"), "authorized"
    yield "a cancellation", cancellation, (200, "handled"), "cancelled"
    yield "a late authorization", event("authorized"), (200, "stale"), "cancelled"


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

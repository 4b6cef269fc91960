"""A store of some shops' notes, for the console to show."""

import fiscalhook

from . import command
from .deliveries import SECRET, signature
from .rows import query


def verified(body):
    headers = {"X-Webhook-Signature": signature(body.encode())}
    return fiscalhook.Verifier("emissornfe", SECRET).verify(body.encode(), headers)


class Shops:
    def __init__(self, store, namespace="default"):
        assert command.fiscalhook("migrate", "--store", store).returncode == 0
        self.store, self.namespace = store, namespace
        self.inbox = fiscalhook.Inbox(store, namespace=namespace, max_attempts=1)

    def event(self, type="nfe.autorizada", id=None, **data):
        sent = fiscalhook.testing.delivery("emissornfe", type, SECRET, id=id, data=data)
        return fiscalhook.Verifier("emissornfe", SECRET).verify(*sent)

    def queued(self, *arguments, account=None, **data):
        self.inbox.put(self.event(*arguments, **data), account=account)

    def handled(self, *arguments, **options):
        """Like `dead`, it needs an empty queue."""
        self.queued(*arguments, **options)
        self.inbox.next().complete()

    def dead(self, *arguments, error="no such order", **options):
        self.queued(*arguments, **options)
        self.inbox.next().fail(error)

    def age_queue(self, minutes):
        earlier = minutes * 60_000
        query(
            self.store, f"UPDATE fiscalhook_events SET due_at = due_at - {earlier} WHERE state = 0"
        )
        # The other stores have triggers for this.
        if str(self.store).startswith("mysql://"):
            query(self.store, f"UPDATE fiscalhook_queue SET ready_at = ready_at - {earlier}")

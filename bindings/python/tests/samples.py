import fiscalhook

SECRET = "whsec_example"


def delivery(**options):
    return fiscalhook.testing.delivery("emissornfe", "nfe.autorizada", SECRET, **options)


def event(**options):
    return fiscalhook.Verifier("emissornfe", SECRET).verify(*delivery(**options))


def receiver(*handlers, secrets=SECRET, **options):
    options = {"store": ":memory:", "environment": "any", **options}
    hooks = fiscalhook.Receiver("emissornfe", secrets, **options)
    for handler in handlers:
        hooks.on("authorized")(handler)
    return hooks


def queued(*handlers, count=1, **options):
    """A deferred receiver with events waiting, each of its own note."""
    hooks = receiver(*handlers, deferred=True, **options)
    for number in range(count):
        assert hooks.handle(*delivery(data={"ref": f"P-{number}"})).outcome == "queued"
    return hooks


def raising(error):
    def handler(_):
        raise error

    return handler


def once(handler):
    """Runs `handler` on the first call only."""
    pending = [handler]
    return lambda event: pending.pop()(event) if pending else None

"""fiscalhook/edge on Deno and Bun. `make test-edge` installs them, and runs this."""

from edge import hosts, suite


class TestDeno(suite.Suite):
    runtime = hosts.deno


class TestBun(suite.Suite):
    runtime = hosts.bun

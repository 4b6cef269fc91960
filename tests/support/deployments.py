"""Audits a deployed route with `fiscalhook check`."""

import json

from .command import fiscalhook


def assert_passes_check(url, provider="emissornfe"):
    """The route must have the tests' secret, and take homologation notes."""
    done = fiscalhook("check", url, "--provider", provider, "--json")
    assert done.stdout, done.stderr
    checks = json.loads(done.stdout)["checks"]
    assert [row for row in checks if row["verdict"] != "pass"] == []
    assert checks
    assert done.returncode == 0

"""The three bindings share one build of the core."""

import pytest
from support import ROOT
from support.servers import run


def crates(package):
    """Each crate that goes into the package, with the features that Cargo gives it there."""
    options = ["--locked", "--edges", "normal", "--prefix", "none", "--format", "{p} {f}"]
    listing = run("cargo", "tree", "--package", package, *options, cwd=ROOT)
    return {line.removesuffix("(*)").strip() for line in listing.splitlines()}


@pytest.mark.parametrize("binding", ["python", "node", "php"])
def test_no_binding_changes_the_features_of_what_they_share(binding):
    missing = crates("fiscalhook-common") - crates(f"fiscalhook-{binding}")
    assert not missing, "turn the binding's extra features on in bindings/common/Cargo.toml"

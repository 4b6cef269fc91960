import pytest

from compat.surface import SURFACES, promised


@pytest.mark.parametrize("name", SURFACES)
def test_the_public_api_is_what_its_listing_promises(name):
    current = set(SURFACES[name]())
    assert sorted(promised(name) - current) == [], "released programs rely on these"
    assert sorted(current - promised(name)) == [], "run `make api` if these should be public"

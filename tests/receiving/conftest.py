import os

import pytest
from support.probes import LANGUAGES, Site


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgres", "redis"])
def site(request, tmp_path):
    """A site on each store. A test narrows the list by parametrizing `site` indirectly."""
    if request.param == "sqlite":
        store = str(tmp_path / "hooks.db")
    else:
        store = os.environ[f"FISCALHOOK_TEST_{request.param.upper()}"]
    with Site(tmp_path, store) as site:
        yield site

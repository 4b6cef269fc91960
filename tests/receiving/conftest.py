import os

import pytest
from support.probes import LANGUAGES, Site


@pytest.fixture(params=LANGUAGES)
def language(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgres", "mysql", "redis"])
def site(request, tmp_path):
    """A site on each store. A test narrows the list by parametrizing `site` indirectly."""
    if request.param == "sqlite":
        store = str(tmp_path / "hooks.db")
    else:
        store = os.environ[f"FISCALHOOK_TEST_{request.param.upper()}"]
    with Site(tmp_path, store) as site:
        yield site


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home directory, and none of libpq's or MySQL's variables."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith(("PG", "MYSQL_"))]:
        monkeypatch.delenv(name)
    return tmp_path

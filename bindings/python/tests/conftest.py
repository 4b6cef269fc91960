import os
import uuid
from urllib.parse import urlsplit

import django
import psycopg
import pytest
from django.conf import settings


@pytest.fixture(params=["sqlite", "postgres", "redis"])
def store(request, tmp_path):
    """The arguments for an empty store of each kind."""
    if request.param == "sqlite":
        return {"store": tmp_path / "hooks.db"}
    url = os.environ[f"FISCALHOOK_TEST_{request.param.upper()}"]
    return {"store": url, "namespace": uuid.uuid4().hex}


@pytest.fixture(scope="session")
def postgres_url():
    """A database of this run's own."""
    server, name = os.environ["FISCALHOOK_TEST_POSTGRES"], f"python_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return urlsplit(server)._replace(path=f"/{name}").geturl()


@pytest.fixture(scope="session")
def django_site(tmp_path_factory):
    """Django, with the settings that get in a webhook's way."""
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": tmp_path_factory.mktemp("django") / "site.db",
        "ATOMIC_REQUESTS": True,
    }
    settings.configure(
        ALLOWED_HOSTS=["*"],
        DATABASES={"default": database, "other": dict(database)},
        DATA_UPLOAD_MAX_MEMORY_SIZE=10_000,
        LOGGING_CONFIG=None,
        MIDDLEWARE=["django.middleware.csrf.CsrfViewMiddleware"],
        ROOT_URLCONF=None,
        SECRET_KEY="example",
    )
    django.setup()
    yield
    django.db.connections.close_all()

import asyncio
import os
import uuid

import django
import pytest
from django.conf import settings
from support.servers import new_database


@pytest.fixture(params=["sqlite", "postgres", "mysql", "redis"])
def store(request, tmp_path):
    """The arguments for an empty store of each kind."""
    if request.param == "sqlite":
        return {"store": tmp_path / "hooks.db"}
    url = os.environ[f"FISCALHOOK_TEST_{request.param.upper()}"]
    return {"store": url, "namespace": uuid.uuid4().hex}


@pytest.fixture(scope="session")
def postgres_url():
    """A database of this run's own."""
    return new_database(os.environ["FISCALHOOK_TEST_POSTGRES"])


@pytest.fixture(scope="session")
def mysql_url():
    return new_database(os.environ["FISCALHOOK_TEST_MYSQL"])


@pytest.fixture
def database_urls(tmp_path, postgres_url, mysql_url):
    return {"sqlite": f"sqlite:///{tmp_path}/shop.db", "postgres": postgres_url, "mysql": mysql_url}


@pytest.fixture(params=["plain", "async"])
def handle(request):
    if request.param == "plain":
        return lambda hooks, *sample, **options: hooks.handle(*sample, **options)
    return lambda hooks, *sample, **options: asyncio.run(hooks.handle_async(*sample, **options))


@pytest.fixture(params=["plain", "async"])
def work(request):
    if request.param == "plain":
        return lambda hooks, **options: hooks.work(**options)
    return lambda hooks, **options: asyncio.run(hooks.work_async(**options))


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

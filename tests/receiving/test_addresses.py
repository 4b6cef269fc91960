"""Addresses as people have them. psql and redis-py say what each one means."""

import socket
import uuid
from urllib.parse import quote, urlsplit

import pytest
import redis
from support.processes import free_port
from support.servers import PASSWORD, PgBouncer, Postgres, Redis, new_database, sql
from support.stores import attempt, receiver, status

import fiscalhook

pytestmark = pytest.mark.usefixtures("home")

WHO = "SELECT current_user, current_database(), inet_client_addr() IS NULL"
OURS = """SELECT usename, datname, client_addr IS NULL FROM pg_stat_activity
    WHERE application_name = '{}'"""
ODD_PASSWORD = "12/a?b:c"


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        server.stop()
        server.options = ["-k", server.directory]
        server.start()
        sql(server.url, f"""CREATE ROLE "a@b" SUPERUSER LOGIN PASSWORD '{PASSWORD}'""")
        sql(server.url, f"CREATE ROLE odd SUPERUSER LOGIN PASSWORD '{ODD_PASSWORD}'")
        sql(server.url, "CREATE DATABASE shop")
        yield server


@pytest.fixture
def fill(postgres, home):
    """Fills in the names that the cases use. `silent` is a port that accepts and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield lambda text: text.format(
            login=f"postgres:{PASSWORD}",
            password=PASSWORD,
            port=postgres.port,
            at=f"127.0.0.1:{postgres.port}",
            socket=quote(str(postgres.directory), safe=""),
            directory=postgres.directory,
            closed=free_port(),
            silent=silent.getsockname()[1],
            home=home,
        )


def session_of(store, monkeypatch):
    """Who and where fiscalhook is after a delivery, in the form of `WHO`."""
    name = uuid.uuid4().hex
    monkeypatch.setenv("PGAPPNAME", name)
    hooks = receiver(store)
    assert status(hooks) == 200
    monkeypatch.delenv("PGAPPNAME")
    return hooks, OURS.format(name)


@pytest.mark.parametrize(
    ("url", "env"),
    [
        ("postgresql://{login}@{at}/shop", ""),
        ("postgres://{login}@{at}", ""),
        ("postgres://{login}@{at}/other?dbname=shop", ""),
        ("postgres://{at}/shop?user=a@b&password={password}", ""),
        ("postgres://a%40b:{password}@{at}/shop", ""),
        ("postgres://{login}@nowhere.invalid:1/shop?host=127.0.0.1&port={port}", ""),
        ("postgres://{login}@nowhere.invalid:{port}/shop?hostaddr=127.0.0.1", ""),
        ("postgres://{login}@{socket}:{port}/shop?sslmode=require", ""),
        ("postgres://{login}@/shop?host={directory}&port={port}&sslmode=verify-full", ""),
        ("postgres://{login}@127.0.0.1:{closed},{at}/shop?target_session_attrs=primary", ""),
        ("postgres://{login}@127.0.0.1:{silent},{at}/shop?connect_timeout=2", ""),
        ("postgres://{login}@{at},{at}/shop?target_session_attrs=read-write", ""),
        ("postgres://{login}@{at}/shop?keepalives_idle=30&keepalives_count=3&sslmode=allow", ""),
        ("postgres://{login}@{at}/shop?client_encoding=LATIN1&gssencmode=disable", ""),
        ("postgres://postgres@{at}/shop", "PGPASSWORD={password}"),
        ("postgres://{login}@{at}/shop", "PGPASSWORD=wrong PGUSER=odd PGPORT=1 PGDATABASE=x"),
        ("postgres:///shop", "PGHOST={directory} PGPORT={port} PGUSER=a@b PGPASSWORD={password}"),
        ("postgres://odd@{at}/shop", "PGPASSFILE={home}/.pgpass"),
        ("postgres://odd@{at}/shop", ""),
        ("postgres://?service=shop", "PGDATABASE=other"),
        ("postgres:///postgres", "PGSERVICE=shop"),
    ],
)
def test_postgres_reaches_what_psql_reaches(postgres, fill, home, monkeypatch, url, env):
    (home / ".pg_service.conf").write_text(
        fill("[other]\nport=1\n[shop]\n# ours\nhost=127.0.0.1\nport={port}\nuser=odd\ndbname=shop")
    )
    (home / ".pgpass").write_text(fill("*:1:*:odd:no\n127.0.0.1:{port}:*:odd:12/a?b\\:c\n"))
    (home / ".pgpass").chmod(0o600)
    with monkeypatch.context() as patch:
        for setting in fill(env).split():
            patch.setenv(*setting.split("="))
        expected = sql(fill(url), WHO)
        _hooks, ours = session_of(fill(url), patch)
    assert sql(postgres.url, ours) == expected


@pytest.mark.parametrize(
    ("url", "user"),
    [
        ("postgresql+psycopg://{login}@{at}/shop", "postgres"),
        ("postgresql+asyncpg://{login}@/shop?host=127.0.0.1:{closed}&host={at}", "postgres"),
        ("postgresql://{login}@{at}/shop?serverVersion=16&charset=utf8", "postgres"),
        ("postgresql://{login}@{at}/shop?schema=public&connection_limit=1", "postgres"),
        ("postgres://{login}@127.0.0.1:{silent},127.0.0.1:{silent},{at}/shop", "postgres"),
        ("postgres://{login}@127.0.0.1:{closed},{at}/shop?load_balance_hosts=random", "postgres"),
        (f"POSTGRES://odd:{ODD_PASSWORD}@{{at}}/shop", "odd"),
    ],
)
def test_postgres_takes_other_libraries_spellings(postgres, fill, monkeypatch, url, user):
    _hooks, ours = session_of(fill(url), monkeypatch)
    assert sql(postgres.url, ours) == f"{user}|shop|f"


def test_a_password_file_that_others_can_read_is_ignored(fill, home):
    (home / ".pgpass").write_text(f"*:*:*:*:{PASSWORD}")
    (home / ".pgpass").chmod(0o644)
    assert "password missing" in attempt(fill("postgres://postgres@{at}/shop"))


def test_a_host_of_the_wrong_kind_is_passed_over(postgres, fill):
    assert "target_session_attrs" in attempt(f"{postgres.url}?target_session_attrs=standby")
    with Postgres("--default_transaction_read_only=on") as read_only:
        both = fill(f"postgres://{{login}}@127.0.0.1:{read_only.port},{{at}}/postgres")
        assert "read-only" in attempt(both)
        assert attempt(f"{both}?target_session_attrs=read-write") == "ok"


def schemas_with_events(url):
    query = "SELECT schemaname FROM pg_tables WHERE tablename = 'fiscalhook_events' ORDER BY 1"
    return sql(url, query).splitlines()


def test_prismas_schema_is_where_the_tables_go(postgres):
    database = new_database(postgres.url)
    assert attempt(f"{database}?schema=My%20App").startswith("invalid_config")
    sql(database, 'CREATE SCHEMA "My App"; CREATE SCHEMA postgres')
    assert attempt(f"{database}?schema=public") == "ok"
    assert schemas_with_events(database) == ["public"]
    # The default search path now starts with this schema, and goes on to the tables in `public`.
    assert attempt(f"{database}?schema=postgres") == "ok"
    assert attempt(f"{database}?schema=My%20App") == "ok"
    assert schemas_with_events(database) == ["My App", "postgres", "public"]


def test_a_schema_that_a_pooler_cannot_select_is_refused(postgres):
    with PgBouncer(postgres.url) as pooler:
        sql(pooler.url, "CREATE SCHEMA app")
        refusal = attempt(f"{pooler.url}?schema=app&pgbouncer=true")
        assert refusal.startswith("invalid_config")
        assert "option schema" in refusal
        assert attempt(f"{pooler.url}?schema=public&pgbouncer=true") == "ok"
        assert schemas_with_events(pooler.url) == ["public"]


@pytest.mark.parametrize(
    "url",
    [
        "redis://:{password}@127.0.0.1:{port}?db=3",
        "redis://:{password}@127.0.0.1:{port}/4?db=5",
        "redis://default:{password}@:{port}/6?socket_timeout=5&health_check_interval=30",
        "redis://127.0.0.1:{port}/7?password={password}",
        "valkey://:{password}@127.0.0.1:{port}/8",
        "unix://:{password}@{socket}?db=2",
    ],
)
def test_redis_writes_where_redis_py_reads(url):
    with Redis("--unixsocket", "socket") as server:
        url = url.format(password=PASSWORD, port=server.port, socket=server.directory / "socket")
        assert attempt(url) == "ok"
        with redis.from_url(url.replace("valkey", "redis")) as judge:
            assert judge.keys("fiscalhook:*:event:*")
            assert len(judge.info("keyspace")) == 1


def test_redis_names_the_rights_that_it_needs():
    needed = ["+evalsha", "+script|load", "+time", "+get", "+set", "+setnx", "+select"]
    with Redis() as server:
        for missing in [None, *needed, "~fiscalhook:*"]:
            rights = [right for right in ["~fiscalhook:*", *needed] if right != missing]
            server.call("ACL", "SETUSER", "app", "reset", "on", f">{PASSWORD}", *rights)
            server.call("SCRIPT", "FLUSH")
            result = attempt(server.url.replace("//", "//app") + "/1")
            assert result.startswith("invalid_config: the Redis user lacks" if missing else "ok")


@pytest.mark.parametrize("url", ["sqlite:///hooks.db", "sqlite+aiosqlite:///{home}/hooks.db"])
def test_a_sqlite_url_names_a_file(home, monkeypatch, url):
    monkeypatch.chdir(home)
    assert attempt(url.format(home=home)) == "ok"
    assert (home / "hooks.db").exists()


@pytest.mark.parametrize(
    "url",
    [
        "postgres://localhost/db?gssencmode=require",
        "postgres://localhost/db?require_auth=scram-sha-256",
        "postgres://localhost/db?requirepeer=postgres",
        "postgres://localhost/db?sslmode=verify-full&sslcrl=revoked.pem",
        "postgres://localhost/db?sslcertmode=require",
        "postgres://localhost/db?sslidentity=client.p12",
        "postgres://localhost/db?currentSchema=app",
        "postgres://localhost/db?target_session_attrs=prefer-standby",
        "postgres://localhost/db?ssl_max_protocol_version=TLSv1.1",
        "postgres://localhost/db?service=missing",
        "postgres://localhost/db?connect_timeout=soon",
        "redis://localhost?db=three",
        "redis://localhost?prefix=app",
        "redis://localhost?ssl=true",
        "redis://localhost?ssl_cert_reqs=required",
        "rediss://localhost?ssl_validate_ocsp=true",
        "rediss://localhost?ssl_cert_reqs=sometimes",
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused_by_name(url):
    name = urlsplit(url).query.split("&")[-1].partition("=")[0]
    with pytest.raises(fiscalhook.ConfigError, match=f"option {name} "):
        fiscalhook.Dedup(url)


@pytest.mark.parametrize(
    "store",
    [
        "//app:hunter2@localhost/shop",
        "//app:hunter2/x@localhost/shop",
        "a:hunter2@localhost/shop",
        "//localhost/shop?password=hunter2",
        "pgsql:host=localhost;password=hunter2",
        "postgres://app:x@hunter2@localhost/shop",
        "postgres://app:x@localhost?hunter2=y@localhost/shop",
        "postgres://localhost/shop?password=x&hunter2=y",
        "redis://localhost:1?hunter2=y@localhost",
        "redis://localhost:1#hunter2@localhost",
        "redis://localhost:1/hunter2@localhost",
        "sqlite://app:hunter2@localhost/shop",
    ],
)
def test_a_mistyped_address_is_refused_without_its_password(store):
    with pytest.raises(fiscalhook.ConfigError) as refusal:
        fiscalhook.Dedup(store)
    assert "hunter2" not in str(refusal.value)

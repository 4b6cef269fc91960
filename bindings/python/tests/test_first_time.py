"""What is particular to some drivers. `test_transactions.py` has what holds for all."""

import ast
import asyncio
import sqlite3
import uuid
from contextlib import ExitStack, closing

import asyncpg
import pytest
import sqlalchemy
from layers import DIALECTS, execute, open_connection
from samples import event
from snippets import run_snippet
from sqlalchemy.orm import DeclarativeBase, Session, mapped_column
from support.manual import code

import fiscalhook
from fiscalhook import ConfigError, first_time, first_time_async, first_time_schema


@pytest.fixture(params=DIALECTS)
def connect(request, database_urls):
    def connect(autocommit=False):
        url = database_urls[DIALECTS[request.param]]
        connection = open_connection(request.param, url, autocommit)
        return opened.enter_context(closing(connection))

    with ExitStack() as opened:
        execute(connect(autocommit=True), first_time_schema(DIALECTS[request.param]))
        yield connect


def test_the_manuals_snippet_does_the_work_once_though_it_fails_first(connect, request):
    driver = request.node.callspec.params["connect"]
    snippet = code("docs/python.md", "python", 3)
    table = f"invoices_{uuid.uuid4().hex}"
    snippet = snippet.replace("invoices", table).replace("?", "?" if driver == "sqlite3" else "%s")
    names = {"fiscalhook": fiscalhook, "connection": connect(), "event": event()}
    observer = connect(autocommit=True)

    with pytest.raises(Exception, match=table):
        exec(snippet, names)
    execute(observer, f"CREATE TABLE {table} (ref TEXT)")
    exec(snippet, names)
    exec(snippet, names)

    with closing(observer.cursor()) as cursor:
        cursor.execute(f"SELECT count(*) FROM {table}")
        assert cursor.fetchall()[0][0] == 1


def test_odd_ids_and_scopes_are_data(connect):
    connection = connect()
    samples = [event(id=text) for text in ("a", "A", "a ", "'; --", "a\0\n", "%s?", "é" * 10_000)]
    for expected in (True, False):
        assert {first_time(connection, each, scope="'%s ação") for each in samples} == {expected}


def test_autocommit_needs_an_open_transaction(connect):
    connection, sample = connect(autocommit=True), event()
    with pytest.raises(ConfigError, match="inside the transaction"):
        first_time(connection, sample, scope="invoice")
    execute(connection, "BEGIN")
    assert first_time(connection, sample, scope="invoice")


@pytest.mark.parametrize("connect", ["psycopg2"], indirect=True)
def test_a_psycopg2_with_block_is_a_transaction_under_autocommit(connect):
    with connect(autocommit=True) as connection:
        assert first_time(connection, event(), scope="invoice")


@pytest.mark.parametrize("connect", ["psycopg"], indirect=True)
def test_a_pipeline_is_refused(connect):
    connection = connect()
    with connection.pipeline(), pytest.raises(ConfigError, match="pipeline"):
        first_time(connection, event(), scope="invoice")


def test_what_is_no_known_connection_is_refused():
    with closing(sqlite3.connect(":memory:")) as connection:
        for other in (None, object(), connection.cursor(), sqlalchemy.create_engine("sqlite://")):
            with pytest.raises(ConfigError, match="needs a connection of"):
                first_time(other, event(), scope="invoice")


def test_a_missing_table_is_the_drivers_own_error():
    with closing(sqlite3.connect(":memory:")) as connection:
        with pytest.raises(sqlite3.OperationalError, match="fiscalhook_seen"):
            first_time(connection, event(), scope="invoice")
        assert connection.total_changes == 0


class Base(DeclarativeBase):
    pass


class Invoice(Base):
    __tablename__ = "invoices"
    id = mapped_column(sqlalchemy.Integer, primary_key=True)
    ref = mapped_column(sqlalchemy.Text)


@pytest.fixture
def engine(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        execute(connection, first_time_schema("sqlite"))
    return sqlalchemy.create_engine(f"sqlite:///{tmp_path}/shop.db", poolclass=sqlalchemy.NullPool)


def test_the_manuals_sqlalchemy_snippet_does_the_work_once_though_it_fails_first(engine):
    with Session(engine) as session:
        names = {"session": session, "event": event(), "Invoice": Invoice}
        with pytest.raises(sqlalchemy.exc.OperationalError, match="invoices"):
            run_snippet(1, **names)
        Base.metadata.create_all(engine)
        run_snippet(1, **names)
        run_snippet(1, **names)
        assert session.query(Invoice).count() == 1


def test_a_session_with_several_databases_gives_one_of_its_connections(engine):
    with Session(binds={Invoice: engine}) as session:
        assert first_time(session.connection({"mapper": Invoice}), event(), scope="invoice")


def test_sqlalchemy_may_send_sqlites_begin_from_a_listener(engine):
    """SQLAlchemy's own recipe for savepoints, which leaves the driver in autocommit."""
    sqlalchemy.event.listen(engine, "connect", lambda it, _: setattr(it, "isolation_level", None))
    sqlalchemy.event.listen(engine, "begin", lambda it: it.exec_driver_sql("BEGIN"))
    sample = event()
    for _ in range(2):
        with engine.connect() as connection:
            assert first_time(connection, sample, scope="invoice")


def test_the_manuals_asyncpg_snippet_does_the_work_once_though_it_fails_first(postgres_url):
    source = code("docs/python.md", "python", 2)
    snippet = compile(source, "python.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)

    async def scenario():
        async with asyncpg.create_pool(postgres_url, min_size=1) as pool:
            await pool.execute(first_time_schema("postgres"))
            with pytest.raises(ConfigError, match="this is a Pool"):
                await first_time_async(pool, event(), scope="invoice")
            names = {"fiscalhook": fiscalhook, "pool": pool}
            with pytest.raises(asyncpg.UndefinedTableError):
                await eval(snippet, {**names, "event": event()})
            await pool.execute("CREATE TABLE invoices (ref TEXT)")
            for _ in range(2):
                await eval(snippet, {**names, "event": event()})
            return await pool.fetchval("SELECT count(*) FROM invoices")

    assert asyncio.run(scenario()) == 1


@pytest.mark.parametrize("connect", ["psycopg2"], indirect=True)
def test_the_manuals_statement_shares_its_rows_with_first_time(connect):
    connection, sample = connect(), event()
    with connection.cursor() as cursor:
        answers = [run_snippet(4, cursor=cursor, event=sample)["is_first"] for _ in range(2)]
    assert answers == [True, False]
    assert not first_time(connection, sample, scope="invoice")


def test_pruning_forgets_only_old_rows(connect, request):
    dialect = DIALECTS[request.node.callspec.params["connect"]]
    connection, sample = connect(), event()
    assert all(first_time(connection, sample, scope=scope) for scope in ("old", "new"))
    execute(connection, "UPDATE fiscalhook_seen SET seen_at = '2001-01-01' WHERE scope = 'old'")
    execute(connection, fiscalhook.first_time_prune_statement(dialect, older_than=86400))
    assert [first_time(connection, sample, scope=it) for it in ("old", "new")] == [True, False]


@pytest.mark.parametrize(
    ("misuse", "named"),
    [
        (lambda: fiscalhook.first_time_statement("oracle", event(), scope="a"), "sqlite, postgres"),
        (lambda: fiscalhook.first_time_statement("sqlite", {}, scope="a"), "event"),
        (lambda: fiscalhook.first_time_statement("sqlite", event(), scope=""), "scope"),
        (lambda: fiscalhook.first_time_statement("sqlite", event(), scope="a", per="note"), "per"),
        (lambda: fiscalhook.first_time_prune_statement("sqlite", 90), "at least a day"),
        (lambda: fiscalhook.first_time_prune_statement("sqlite", "90"), "older_than"),
    ],
)
def test_a_wrong_argument_is_named(misuse, named):
    with pytest.raises(ConfigError, match=named):
        misuse()

"""`first_time`: runs the core's statement through the caller's own driver or ORM."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Literal, TypeAlias

from fiscalhook._native import (
    MYSQL_DUPLICATE_KEY,
    Event,
    config_error,
    first_time_insert,
    first_time_statement,
    outside_transaction,
)

# The drivers are optional, so their types cannot be named.
_Connection: TypeAlias = Any
_Per: TypeAlias = Literal["event", "state"]

_MYSQL_NO_SUCH_SAVEPOINT = 1305
_POSTGRES_IDLE = 0
_SQLITE_LEGACY_CONTROL = -1


def first_time(connection: _Connection, event: Event, *, scope: str, per: _Per = "event") -> bool:
    """Says whether this is the first time that the effect named `scope` is done for this event.

    It inserts a row into `fiscalhook_seen`, so call it inside the transaction that does the work.
    `connection` is a session or a connection of SQLAlchemy, or a connection of Django, sqlite3,
    psycopg, psycopg2, PyMySQL, mysqlclient or mysql-connector.
    With `per="state"` it is true once for a note and kind, whatever the event's id.
    """
    library = _library(connection)
    if _is_async(connection):
        raise config_error("this connection is async: await first_time_async instead")
    if library == "sqlalchemy":
        return _with_sqlalchemy(connection, event, scope, per)
    if library == "django":
        dialect, in_transaction = connection.vendor, _django_in_transaction
        statement, parameters = first_time_insert(dialect, ("%s", "%s"), event, scope, per)
    else:
        dialect, in_transaction = _DRIVERS[library]
        statement, parameters = first_time_statement(dialect, event, scope=scope, per=per)
    _require(in_transaction(connection))
    with closing(connection.cursor()) as cursor, _except_mysql(MYSQL_DUPLICATE_KEY):
        cursor.execute(statement, parameters)
        return _inserted(cursor.rowcount)
    return False


async def first_time_async(
    connection: _Connection, event: Event, *, scope: str, per: _Per = "event"
) -> bool:
    """`first_time` for asyncpg, async psycopg, and SQLAlchemy's async sessions and connections."""
    library = _library(connection)
    if not _is_async(connection) or library not in ("sqlalchemy", "asyncpg", "psycopg"):
        raise config_error(
            "first_time_async needs an async connection of SQLAlchemy, asyncpg or psycopg 3: "
            "call first_time with a synchronous one"
        )
    if library == "sqlalchemy":
        if not hasattr(connection, "dialect"):
            connection = await connection.connection()
        return bool(await connection.run_sync(_with_sqlalchemy, event, scope, per))
    if library == "asyncpg":
        statement, parameters = first_time_insert("postgres", ("$1", "$2"), event, scope, per)
        _require(connection.is_in_transaction())
        return bool(await connection.execute(statement, *parameters) == "INSERT 0 1")
    statement, parameters = first_time_statement("postgres", event, scope=scope, per=per)
    _require(not _postgres_would_commit(connection))
    async with connection.cursor() as cursor:
        await cursor.execute(statement, parameters)
        return _inserted(cursor.rowcount)


def _library(connection: _Connection) -> str:
    # An engine, a pool or a cursor has neither.
    if hasattr(connection, "commit") or hasattr(connection, "is_in_transaction"):
        # `__class__` sees through the proxies of tracing libraries, where `type` does not.
        for base in connection.__class__.__mro__:
            package = base.__module__.partition(".")[0]
            if package in ("sqlalchemy", "asyncpg", "django", *_DRIVERS):
                return str(package)
    raise config_error(
        "first_time needs a connection of SQLAlchemy (or a session), Django, sqlite3, psycopg, "
        "psycopg2, asyncpg, PyMySQL, mysqlclient or mysql-connector, and this is a "
        f"{type(connection).__qualname__}. With any other driver, run first_time_statement"
    )


def _is_async(connection: _Connection) -> bool:
    # asyncpg's connections alone have no `commit`, and `async_` is psycopg2's.
    commit = getattr(connection, "commit", None)
    return not commit or inspect.iscoroutinefunction(commit) or getattr(connection, "async_", False)


def _with_sqlalchemy(given: _Connection, event: Event, scope: str, per: _Per) -> bool:
    from sqlalchemy import text

    connection = given if hasattr(given, "dialect") else given.connection()
    dialect = connection.dialect.name
    statement, (key, scope) = first_time_insert(dialect, (":key", ":scope"), event, scope, per)
    # SQLAlchemy's own `in_transaction` is true under AUTOCOMMIT too, so the driver is asked.
    if dialect == "sqlite":
        _require(_sqlite_in_transaction(_begun(connection).driver_connection))
    elif dialect == "postgresql":
        _require(not _begun(connection).dbapi_connection.autocommit)
    else:
        _require(_keeps_a_savepoint(connection.exec_driver_sql))
    with _except_mysql(MYSQL_DUPLICATE_KEY):
        return _inserted(connection.execute(text(statement), {"key": key, "scope": scope}).rowcount)
    return False


def _begun(connection: _Connection) -> _Connection:
    """Begins as the first statement would, since a listener may then send its own BEGIN."""
    if not connection.in_transaction():
        connection.begin()
    return connection.connection


def _require(in_transaction: bool) -> None:
    """The next insert must be part of a transaction, open already or opened by it."""
    if not in_transaction:
        raise outside_transaction()


def _inserted(rows: int) -> bool:
    if rows < 0:
        raise config_error("first_time needs its answer at once: call it outside a pipeline")
    return rows > 0


@contextmanager
def _except_mysql(number: int) -> Iterator[None]:
    """Leaves the block on MySQL's error of this number."""
    try:
        yield
    except Exception as error:
        # SQLAlchemy keeps the driver's error in `orig`.
        if getattr(error, "orig", error).args[:1] != (number,):
            raise


def _django_in_transaction(connection: _Connection) -> bool:
    return connection.in_atomic_block or not connection.get_autocommit()


def _sqlite_in_transaction(connection: _Connection) -> bool:
    # From Python 3.12, `autocommit` can override `isolation_level`.
    legacy = getattr(connection, "autocommit", _SQLITE_LEGACY_CONTROL) == _SQLITE_LEGACY_CONTROL
    return connection.in_transaction or (legacy and connection.isolation_level is not None)


def _postgres_would_commit(connection: _Connection) -> bool:
    return bool(connection.autocommit and connection.info.transaction_status == _POSTGRES_IDLE)


def _postgres_in_transaction(connection: _Connection) -> bool:
    if _postgres_would_commit(connection):
        # psycopg2's `with connection` sends its BEGIN only with the first statement.
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    return not _postgres_would_commit(connection)


def _mysql_in_transaction(connection: _Connection) -> bool:
    with closing(connection.cursor()) as cursor:
        return _keeps_a_savepoint(cursor.execute)


def _keeps_a_savepoint(execute: Callable[[str], object]) -> bool:
    """Asks MySQL itself, as not every driver can tell: only a transaction keeps a savepoint."""
    execute("SAVEPOINT fiscalhook")
    with _except_mysql(_MYSQL_NO_SUCH_SAVEPOINT):
        execute("RELEASE SAVEPOINT fiscalhook")
        return True
    return False


_POSTGRES = "postgres", _postgres_in_transaction
_MYSQL = "mysql", _mysql_in_transaction
_DRIVERS = {
    "sqlite3": ("sqlite", _sqlite_in_transaction),
    "psycopg": _POSTGRES,
    "psycopg2": _POSTGRES,
    "pymysql": _MYSQL,
    "MySQLdb": _MYSQL,
    "mysql": _MYSQL,
}

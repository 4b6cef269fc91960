"""`first_time`: runs the core's statement through the caller's own driver."""

import inspect
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias

from fiscalhook._native import (
    MYSQL_DUPLICATE_KEY,
    Event,
    config_error,
    first_time_insert,
    outside_transaction,
)

# The drivers are optional, so their types cannot be named.
_Connection: TypeAlias = Any

_MYSQL_NO_SUCH_SAVEPOINT = 1305
_POSTGRES_IDLE = 0
_SQLITE_LEGACY_CONTROL = -1


def first_time(connection: _Connection, event: Event, *, scope: str) -> bool:
    """Says whether this is the first time that the effect named `scope` is done for this event.

    It inserts a row into `fiscalhook_seen`, so call it inside the transaction that does the work.
    `connection` is Django's, or from sqlite3, psycopg, psycopg2, PyMySQL, mysqlclient or
    mysql-connector.
    """
    driver = _driver(connection)
    statement, parameters = first_time_insert(driver.dialect, driver.placeholder, event, scope)
    if not driver.in_transaction(connection):
        raise outside_transaction()
    with closing(connection.cursor()) as cursor:
        try:
            cursor.execute(statement, parameters)
        except Exception as error:
            if error.args[:1] == (MYSQL_DUPLICATE_KEY,):
                return False
            raise
        if cursor.rowcount < 0:
            raise config_error("first_time needs its answer at once: call it outside a pipeline")
        return bool(cursor.rowcount)


class _Driver(NamedTuple):
    dialect: str
    placeholder: str
    in_transaction: Callable[[_Connection], bool]
    """Whether the next insert will be part of a transaction, open already or opened by it."""


def _driver(connection: _Connection) -> _Driver:
    commit = getattr(connection, "commit", None)
    if inspect.iscoroutinefunction(commit) or getattr(connection, "async_", False):
        raise config_error("first_time needs a synchronous connection, and this one is async")
    # `__class__` sees through the proxies of tracing libraries, where `type` does not.
    for base in connection.__class__.__mro__ if commit else ():
        package = base.__module__.partition(".")[0]
        if package == "django":
            return _Driver(connection.vendor, "%s", _django_in_transaction)
        if package in _DRIVERS:
            return _DRIVERS[package]
    raise config_error(
        "first_time needs a connection of sqlite3, psycopg, psycopg2, PyMySQL, mysqlclient, "
        f"mysql-connector or Django, and this is a {type(connection).__qualname__}"
    )


def _django_in_transaction(connection: _Connection) -> bool:
    return connection.in_atomic_block or not connection.get_autocommit()


def _sqlite_in_transaction(connection: _Connection) -> bool:
    # From Python 3.12, `autocommit` can override `isolation_level`.
    legacy = getattr(connection, "autocommit", _SQLITE_LEGACY_CONTROL) == _SQLITE_LEGACY_CONTROL
    return connection.in_transaction or (legacy and connection.isolation_level is not None)


def _postgres_in_transaction(connection: _Connection) -> bool:
    if connection.autocommit and connection.info.transaction_status == _POSTGRES_IDLE:
        # psycopg2's `with connection` sends its BEGIN only with the first statement.
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        return bool(connection.info.transaction_status != _POSTGRES_IDLE)
    return True


def _mysql_in_transaction(connection: _Connection) -> bool:
    """Asks the server, as not every driver can tell: only a transaction keeps a savepoint."""
    with closing(connection.cursor()) as cursor:
        cursor.execute("SAVEPOINT fiscalhook")
        try:
            cursor.execute("RELEASE SAVEPOINT fiscalhook")
        except Exception as error:
            if error.args[:1] == (_MYSQL_NO_SUCH_SAVEPOINT,):
                return False
            raise
    return True


_POSTGRES = _Driver("postgres", "%s", _postgres_in_transaction)
_MYSQL = _Driver("mysql", "%s", _mysql_in_transaction)
_DRIVERS = {
    "sqlite3": _Driver("sqlite", "?", _sqlite_in_transaction),
    "psycopg": _POSTGRES,
    "psycopg2": _POSTGRES,
    "pymysql": _MYSQL,
    "MySQLdb": _MYSQL,
    "mysql": _MYSQL,
}

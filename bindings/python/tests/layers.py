"""Each way to reach a database, as one transaction that ends with its block.

All are async, so that one suite drives them. Each gives what `first_time` takes, and an `execute`.
With `autocommit` they open no transaction, as a user might by mistake.
"""

import sqlite3
from contextlib import asynccontextmanager, closing, nullcontext
from functools import partial
from urllib.parse import urlsplit

import asyncpg
import django.db
import flask
import flask_sqlalchemy
import mysql.connector
import psycopg
import psycopg2
import pymysql
import sqlalchemy
from sqlalchemy import orm
from sqlalchemy.ext import asyncio as sqlalchemy_async

# Django's MySQL backend wants mysqlclient, which has no wheel.
pymysql.install_as_MySQLdb()

DIALECTS = {
    "sqlite3": "sqlite",
    "psycopg": "postgres",
    "psycopg2": "postgres",
    "pymysql": "mysql",
    "mysql-connector": "mysql",
}


def open_connection(driver, url, autocommit):
    if driver == "sqlite3":
        level = None if autocommit else "DEFERRED"
        return sqlite3.connect(urlsplit(url).path, isolation_level=level)
    if DIALECTS[driver] == "postgres":
        connection = {"psycopg": psycopg, "psycopg2": psycopg2}[driver].connect(url)
        connection.autocommit = autocommit
        return connection
    at = urlsplit(url)
    login = {"user": at.username, "password": at.password, "database": at.path[1:]}
    module = pymysql if driver == "pymysql" else mysql.connector
    return module.connect(host=at.hostname, port=at.port, autocommit=autocommit, **login)


def execute(connection, statement):
    with closing(connection.cursor()) as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


@asynccontextmanager
async def bare(driver, url, autocommit):
    with closing(open_connection(driver, url, autocommit)) as connection:
        yield connection, partial(execute, connection)
        connection.commit()


@asynccontextmanager
async def with_django(engine, url, autocommit):
    at = urlsplit(url)
    login = {"USER": at.username, "PASSWORD": at.password, "HOST": at.hostname, "PORT": at.port}
    name = at.path if engine == "sqlite3" else at.path[1:]
    settings = {"default": {"ENGINE": f"django.db.backends.{engine}", "NAME": name, **login}}
    with closing(django.db.ConnectionHandler(settings)["default"]) as connection:
        # This replaces it only for the calling task.
        django.db.connections["default"] = connection
        with nullcontext() if autocommit else django.db.transaction.atomic():
            yield django.db.connection, partial(execute, connection)


@asynccontextmanager
async def with_asyncpg(url, autocommit):
    async with (
        asyncpg.create_pool(url, min_size=1) as pool,
        pool.acquire() as connection,
        nullcontext() if autocommit else connection.transaction(),
    ):
        yield connection, connection.execute


@asynccontextmanager
async def with_async_psycopg(url, autocommit):
    async with await psycopg.AsyncConnection.connect(url, autocommit=autocommit) as connection:
        yield connection, connection.execute


def engine_arguments(driver, url, autocommit):
    url = sqlalchemy.make_url(url).set(drivername=driver)
    level = {"isolation_level": "AUTOCOMMIT"} if autocommit else {}
    return {"url": url, "poolclass": sqlalchemy.NullPool, **level}


@asynccontextmanager
async def with_sqlalchemy(opener, driver, url, autocommit):
    with opener(sqlalchemy.create_engine(**engine_arguments(driver, url, autocommit))) as handle:
        yield handle, lambda statement: handle.execute(sqlalchemy.text(statement))
        handle.commit()


@asynccontextmanager
async def with_async_sqlalchemy(opener, driver, url, autocommit):
    engine = sqlalchemy_async.create_async_engine(**engine_arguments(driver, url, autocommit))
    async with opener(engine) as handle:
        yield handle, lambda statement: handle.execute(sqlalchemy.text(statement))
        await handle.commit()


@asynccontextmanager
async def async_scoped_session(engine):
    maker = sqlalchemy_async.async_sessionmaker(engine)
    session = sqlalchemy_async.async_scoped_session(maker, scopefunc=lambda: 1)
    try:
        yield session
    finally:
        await session.remove()


@asynccontextmanager
async def with_flask_sqlalchemy(driver, url, autocommit):
    app = flask.Flask(__name__)
    options = engine_arguments(driver, url, autocommit)
    app.config["SQLALCHEMY_DATABASE_URI"] = options.pop("url")
    db = flask_sqlalchemy.SQLAlchemy(app, engine_options=options)
    with app.app_context():
        yield db.session, lambda statement: db.session.execute(sqlalchemy.text(statement))
        db.session.commit()


def _layers():
    """Yields each one's name, its dialect, whether it is async, and its transaction."""
    for driver, dialect in DIALECTS.items():
        yield driver, dialect, False, partial(bare, driver)
    yield "asyncpg", "postgres", True, with_asyncpg
    yield "async psycopg", "postgres", True, with_async_psycopg
    for dialect, engine, drivers, async_drivers in [
        ("sqlite", "sqlite3", ["pysqlite"], ["aiosqlite"]),
        ("postgres", "postgresql", ["psycopg", "psycopg2"], ["asyncpg", "psycopg"]),
        ("mysql", "mysql", ["pymysql", "mysqlconnector"], ["aiomysql"]),
    ]:
        yield f"django {dialect}", dialect, False, partial(with_django, engine)
        backend = engine.removesuffix("3")
        for name, is_async, layer, its_drivers in [
            ("Session", False, partial(with_sqlalchemy, orm.Session), drivers),
            ("Connection", False, partial(with_sqlalchemy, sqlalchemy.Engine.connect), drivers[:1]),
            ("Flask-SQLAlchemy", False, with_flask_sqlalchemy, drivers[:1]),
            ("AsyncSession", True, _async(sqlalchemy_async.AsyncSession), async_drivers),
            ("AsyncConnection", True, _async(lambda it: it.connect()), async_drivers[:1]),
            ("async_scoped_session", True, _async(async_scoped_session), async_drivers[:1]),
        ]:
            for driver in its_drivers:
                yield f"{name} {driver}", dialect, is_async, partial(layer, f"{backend}+{driver}")


def _async(opener):
    return partial(with_async_sqlalchemy, opener)


LAYERS = {name: layer for name, *layer in _layers()}

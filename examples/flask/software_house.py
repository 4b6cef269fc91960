"""Invoices for many shops, each with its own provider, secret and environment in the database.

A request only stores its event. `flask work` then updates the order and issues its goods.
"""

import os
from functools import partial

import click
from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import BigInteger, ForeignKey, String, select, text, update
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, registry

import fiscalhook

PROVIDERS = ("emissornfe", "emitza", "focusnfe", "nfeio")


class Base(DeclarativeBase):
    # MySQL needs a length.
    registry = registry(type_annotation_map={str: String(200)})


class Shop(Base):
    __tablename__ = "shops"

    name: Mapped[str] = mapped_column(primary_key=True)
    provider: Mapped[str]
    secret: Mapped[str]
    environment: Mapped[str]


class Order(Base):
    __tablename__ = "orders"

    shop: Mapped[str] = mapped_column(ForeignKey(Shop.name), primary_key=True)
    ref: Mapped[str] = mapped_column(primary_key=True)
    status: Mapped[str] = mapped_column(default="placed")
    version: Mapped[int] = mapped_column(BigInteger, default=0)


class Shipment(Base):
    __tablename__ = "shipments"

    id: Mapped[int] = mapped_column(primary_key=True)
    shop: Mapped[str]
    ref: Mapped[str]
    access_key: Mapped[str | None]


app = Flask(__name__)
app.config["SQLALCHEMY_DATABASE_URI"] = os.environ["DATABASE_URL"]
db = SQLAlchemy(app, model_class=Base)


def secret_of(provider: str, name: str) -> str | None:
    return db.session.scalar(select(Shop.secret).filter_by(name=name, provider=provider))


def environment_of(name: str) -> str:
    return db.session.get_one(Shop, name).environment


def follow_note(event: fiscalhook.Event) -> None:
    # Only an event that changes a note's state has a version.
    if event.ref is None or event.note is None or event.version is None:
        return
    # The webhook can arrive before the transaction that saves its order has committed.
    if db.session.get(Order, (event.account, event.ref)) is None:
        raise fiscalhook.RetryLater(5)
    # The guard makes a repeat harmless, and keeps a stalled handler from undoing a later state.
    db.session.execute(
        update(Order)
        .where(Order.shop == event.account, Order.ref == event.ref, Order.version < event.version)
        .values(status=event.kind, version=event.version)
    )
    # A second shipment would do harm, so it has `first_time` in the same transaction.
    is_authorized = event.kind == "authorized"
    if is_authorized and fiscalhook.first_time(db.session, event, scope="shipment", per="state"):
        key = event.note.access_key
        db.session.add(Shipment(shop=event.account, ref=event.ref, access_key=key))
    db.session.commit()


def receive(provider: str) -> fiscalhook.Receiver:
    hooks = fiscalhook.Receiver(
        provider,
        partial(secret_of, provider),
        store=os.environ["HOOKS_STORE"],
        environment=environment_of,
        deferred=True,
    )
    hooks.on("*")(follow_note)
    route = fiscalhook.flask.blueprint(
        hooks, f"/hooks/{provider}/<shop>", lambda request: (request.view_args or {})["shop"]
    )
    app.register_blueprint(route)
    return hooks


receivers = {provider: receive(provider) for provider in PROVIDERS}


@app.cli.command()
@click.option("--concurrency", default=8)
@click.option("--until-idle", is_flag=True)
def work(concurrency: int, until_idle: bool) -> None:
    """Handles every shop's events, until SIGTERM or SIGINT."""
    click.echo(fiscalhook.work(receivers.values(), concurrency=concurrency, until_idle=until_idle))


@app.cli.command()
def create_tables() -> None:
    """Stands in for your migrations."""
    db.create_all()
    db.session.execute(text(fiscalhook.first_time_schema(db.engine.name)))
    db.session.commit()


@app.cli.command()
@click.argument("name")
@click.argument("provider", type=click.Choice(PROVIDERS))
@click.argument("environment", type=click.Choice(["production", "homologation"]))
@click.password_option("--secret", confirmation_prompt=False)
def add_shop(name: str, provider: str, environment: str, secret: str) -> None:
    """Adds a shop or changes it, and asks for its webhook's secret."""
    db.session.merge(Shop(name=name, provider=provider, secret=secret, environment=environment))
    db.session.commit()


@app.cli.command()
@click.argument("shop")
@click.argument("ref")
def add_order(shop: str, ref: str) -> None:
    """Stands in for your checkout."""
    db.session.add(Order(shop=shop, ref=ref))
    db.session.commit()


@app.cli.command()
def orders() -> None:
    """Lists each order with its status."""
    for order in db.session.scalars(select(Order).order_by(Order.shop, Order.ref)):
        click.echo(f"{order.shop} {order.ref} {order.status}")

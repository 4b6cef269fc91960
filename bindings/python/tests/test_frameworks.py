"""Handlers find under a worker what their framework gives them in a request."""

import asyncio

import django.db
import flask
import flask_sqlalchemy
import flask_wtf
import pytest
import sqlalchemy
from samples import SECRET, delivery, queued, receiver

import fiscalhook


def flask_app(hooks, account=None):
    app = flask.Flask(__name__)
    app.register_blueprint(fiscalhook.flask.blueprint(hooks, "/hooks", account))
    return app


def post(app, ref="P-1", path="/hooks"):
    body, headers = delivery(data={"ref": ref})
    return app.test_client().post(path, data=body, headers=headers)


@pytest.mark.parametrize("concurrency", [1, 3])
def test_each_deferred_event_has_its_own_flask_sqlalchemy_session(work, tmp_path, concurrency):
    def invoice(event):
        db.session.execute(
            sqlalchemy.text("INSERT INTO invoices VALUES (:ref)"), {"ref": event.ref}
        )
        if event.ref == "bad":
            raise ValueError
        db.session.commit()

    hooks = receiver(
        invoice,
        secrets=lambda _: SECRET,
        environment=lambda _: flask.current_app.config["ENVIRONMENT"],
        deferred=True,
    )
    app = flask_app(hooks, lambda _: "shop")
    app.config.update(SQLALCHEMY_DATABASE_URI=f"sqlite:///{tmp_path}/shop.db", ENVIRONMENT="any")
    db = flask_sqlalchemy.SQLAlchemy(app, engine_options={"poolclass": sqlalchemy.NullPool})
    with app.app_context():
        db.session.execute(sqlalchemy.text("CREATE TABLE invoices (ref TEXT)"))
    for ref in ("a", "bad", "b"):
        assert post(app, ref).json == {"outcome": "queued"}

    assert work(hooks, concurrency=concurrency, until_idle=True) == fiscalhook.Summary(2, 1, 0)
    with app.app_context():
        assert sorted(db.session.scalars(sqlalchemy.text("SELECT * FROM invoices"))) == ["a", "b"]


def test_an_async_handler_has_the_application_context():
    seen = []

    async def handler(_):
        await asyncio.sleep(0)
        seen.append(flask.current_app.name)

    hooks = queued(handler)
    app = flask_app(hooks)
    asyncio.run(hooks.work_async(until_idle=True))
    assert seen == [app.name]


def test_a_failing_teardown_fails_its_event_and_not_the_worker(work):
    hooks = queued(id, count=2)
    flask_app(hooks).teardown_appcontext(lambda _: 1 / 0)
    assert work(hooks, until_idle=True).failed == 2


@pytest.mark.parametrize("protects_first", [True, False])
def test_only_the_webhook_is_exempt_from_flask_wtf(protects_first):
    app = flask.Flask(__name__)
    app.secret_key = "example"
    app.add_url_rule("/form", "form", lambda: "", methods=["POST"])
    steps = [
        lambda: flask_wtf.CSRFProtect(app),
        lambda: app.register_blueprint(fiscalhook.flask.blueprint(receiver(id), "/hooks")),
    ]
    for step in steps if protects_first else reversed(steps):
        step()
    assert post(app).json == {"outcome": "handled"}
    assert post(app, path="/form").status_code == 400


@pytest.mark.usefixtures("django_site")
def test_a_worker_spares_the_transaction_of_a_django_test_case():
    hooks = queued(lambda _: django.db.connection.cursor().execute("SELECT 1"), count=2)
    with django.db.transaction.atomic():
        assert hooks.work(until_idle=True).handled == 2
        assert django.db.connection.cursor().execute("SELECT 1").fetchone() == (1,)

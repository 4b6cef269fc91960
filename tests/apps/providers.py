"""Every provider behind each adapter, at `/<provider>`."""

import logging
import os

import flask
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import path
from starlette.applications import Starlette

import fiscalhook.asgi
import fiscalhook.django
import fiscalhook.flask

logging.basicConfig(level=logging.INFO)
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"])
flask_app, asgi_app, urlpatterns = flask.Flask(__name__), Starlette(), []

for provider in os.environ["PROVIDERS"].split():
    hooks = fiscalhook.Receiver(
        provider,
        os.environ["WEBHOOK_SECRET"],
        store="hooks.db",
        environment="homologation",
        deferred=os.environ["DEFERRED"] == "1",
        header="X-Chave" if provider == "plugnotas" else None,
    )
    hooks.on("*")(lambda event: logging.info("%r %s", event, event.to_dict()["id"]))
    flask_app.register_blueprint(fiscalhook.flask.blueprint(hooks, f"/{provider}"))
    asgi_app.add_route(f"/{provider}", fiscalhook.asgi.app(hooks))
    urlpatterns.append(path(provider, fiscalhook.django.view(hooks)))

django_app = get_wsgi_application()

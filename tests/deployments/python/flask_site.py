"""Flask with CSRF protection. Its handler prints a line, and takes HANDLER_SECONDS."""

import os
import time

import flask
import flask_wtf
from shop import hooks, run_snippet

app = flask.Flask(__name__)
app.secret_key = "example"
flask_wtf.CSRFProtect(app)
app.add_url_rule("/ping", "ping", lambda: "pong")
run_snippet(0, app=app)


@hooks.on("*")
def handle(event):
    print(f"handling {event.ref} in {flask.current_app.name}", flush=True)
    time.sleep(float(os.environ.get("HANDLER_SECONDS", "0")))

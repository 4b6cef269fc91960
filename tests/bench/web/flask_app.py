"""The Flask example, with an empty route beside its own."""

from app import app

app.add_url_rule("/empty", "empty", lambda: {}, methods=["POST"])

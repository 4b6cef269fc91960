"""The URLs and the handler, which loses its database connection on the order named `cut`."""

import os

from asgiref.sync import sync_to_async
from django.db import connection
from django.urls import path
from shop import hooks, run_snippet


def handle(event):
    if "DATABASE" in os.environ:
        query = "pg_terminate_backend(pg_backend_pid())" if event.ref == "cut" else "1"
        connection.cursor().execute(f"SELECT {query}")


hooks.on("*")(sync_to_async(handle) if "ASYNC_HANDLER" in os.environ else handle)
urlpatterns = run_snippet(1, path=path)["urlpatterns"]

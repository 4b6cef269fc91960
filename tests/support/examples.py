"""Starts the example apps that `make examples` installed."""

import contextlib
import tempfile

from . import ROOT
from .deliveries import SECRET
from .processes import Process, free_port

INSTALLED = ROOT / "build/examples"
EXAMPLES = ("flask", "express", "php")
PHP = ("php", "-d", f"extension={ROOT}/dist/fiscalhook.so")


def command(name, port):
    return {
        "flask": [INSTALLED / "flask/.venv/bin/python", "app.py"],
        "express": ["node", "app.js"],
        "php": [*PHP, "-S", f"127.0.0.1:{port}", "public/index.php"],
    }[name]


@contextlib.contextmanager
def example(name, secret=SECRET, *, port=None, environment="homologation", **options):
    """Runs an example on an empty data directory, and gives its port."""
    port = port or free_port()
    with tempfile.TemporaryDirectory() as data:
        env = {
            "WEBHOOK_SECRET": secret,
            "NFE_ENVIRONMENT": environment,
            "DATA_DIR": data,
            "PORT": port,
        }
        with Process(command(name, port), env, cwd=INSTALLED / name, **options) as app:
            app.wait_for_port(port)
            yield port

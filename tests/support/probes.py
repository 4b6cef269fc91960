"""Runs the receivers of `tests/apps` as they run in production: gunicorn, Node and PHP-FPM."""

import contextlib
import json
import os
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

from . import ROOT
from .deliveries import SECRET, post
from .examples import PHP
from .processes import Process, free_port, wait_until
from .servers import program, run

APPS = ROOT / "tests/apps"
LANGUAGES = ("python", "node", "php")
WORKERS = {
    "python": [sys.executable, APPS / "receiver.py"],
    "node": ["node", APPS / "receiver.js", "work"],
    "php": [*PHP, APPS / "receiver.php", "work"],
}


class Site(contextlib.ExitStack):
    """Receivers and workers that share a store, a namespace and a journal."""

    def __init__(self, directory, store):
        super().__init__()
        self.directory, self.store, self.namespace = directory, store, uuid.uuid4().hex
        (directory / "journal").touch()

    def serve(self, language, *, workers=1, prefix=(), **settings):
        """Starts a web server. `workers` is its number of processes, for gunicorn and FPM."""
        port = free_port()
        command = {
            "python": lambda: [
                sys.executable, "-m", "gunicorn", "--preload", f"--workers={workers}",
                "--threads=50", f"--bind=127.0.0.1:{port}", f"--pythonpath={APPS}", "receiver:app",
            ],
            "node": lambda: ["node", APPS / "receiver.js"],
            "php": lambda: [*fpm_command(self.directory, port, workers), *PHP[1:]],
        }[language]()  # fmt: skip
        process = self._start([*prefix, *command], PORT=port, **settings)
        process.wait_for_port(port)
        return Endpoint(process, port, APPS / "receiver.php" if language == "php" else None)

    def work(self, language, **settings):
        return self._start(WORKERS[language], deferred=True, **settings)

    @contextlib.contextmanager
    def told_to(self, action):
        (self.directory / action).touch()
        yield
        (self.directory / action).unlink()

    def journal(self, step):
        """The ids for which handlers reached `step`, in order."""
        lines = map(json.loads, (self.directory / "journal").read_text().splitlines())
        return [id for reached, id in lines if reached == step]

    def wait_for(self, step, ids):
        wait_until(lambda: sorted(self.journal(step)) == sorted(ids), f"handlers to {step}")

    def _start(self, command, *, deferred=False, lease=300, **more):
        env = {
            "WEBHOOK_SECRET": SECRET,
            "STORE": self.store,
            "NAMESPACE": self.namespace,
            "LEASE": lease,
            "DEFERRED": int(deferred),
            "CONTROL": self.directory,
            "HOME": self.directory,
            **more,
        }
        return self.enter_context(Process(command, env, cwd=self.directory))


def fpm_command(directory, port, workers):
    config = directory / f"fpm-{port}.conf"
    config.write_text(
        f"[global]\nerror_log = {directory}/fpm.log\n"
        f"[www]\nlisten = 127.0.0.1:{port}\nclear_env = no\n"
        f"pm = static\npm.max_children = {workers}\n"
    )
    version = run("php", "-r", "echo PHP_MAJOR_VERSION, '.', PHP_MINOR_VERSION;")
    as_root = ["--allow-to-run-as-root"] if os.geteuid() == 0 else []
    return [program(f"php-fpm{version}"), "--nodaemonize", "-y", config, *as_root]


class Endpoint:
    """An HTTP server, or with `script` PHP-FPM."""

    def __init__(self, process, port, script):
        self.process, self.port, self.script = process, port, script
        self._fastcgi_log = []

    @property
    def log(self):
        return self.process.output + "".join(self._fastcgi_log)

    def send(self, sent):
        """Returns the reply's status and outcome, and raises OSError if none came."""
        if not self.script:
            return post(self.port, "/", sent)
        env = {
            "REQUEST_METHOD": "POST",
            "SCRIPT_FILENAME": str(self.script),
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(sent.body)),
            "HTTP_X_WEBHOOK_SIGNATURE": sent.headers["X-Webhook-Signature"],
        }
        command = [program("cgi-fcgi"), "-bind", "-connect", f"127.0.0.1:{self.port}"]
        done = subprocess.run(command, env=env, input=sent.body, capture_output=True, timeout=60)
        self._fastcgi_log.append(done.stderr.decode())
        head, _, body = done.stdout.decode().partition("\r\n\r\n")
        if not body:
            raise ConnectionError("PHP-FPM gave no reply")
        status = int(head.split()[1]) if head.startswith("Status:") else 200
        return status, json.loads(body)["outcome"]


def send_at_once(endpoints, deliveries):
    """Posts all the deliveries together, spread over the endpoints, and returns the replies."""
    with ThreadPoolExecutor(len(deliveries)) as pool:
        sending = [
            pool.submit(endpoints[number % len(endpoints)].send, sent)
            for number, sent in enumerate(deliveries)
        ]
        return [future.result() for future in sending]

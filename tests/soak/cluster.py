"""The processes of a run: two platform servers on one outbox, and the shops that they send to."""

import contextlib
import http.client
import json
import sqlite3
import sys
from pathlib import Path

from support.command import BINARY, TOKEN, fiscalhook
from support.deliveries import request
from support.examples import PHP
from support.processes import Process, free_port, wait_until
from support.servers import Postgres, new_database

from fiscalhook import first_time_schema

APPS = Path(__file__).parent / "apps"
LEASE = 10
TIME_SCALE = 600


class Service:
    """A process that can be killed, and started again as it was."""

    def __init__(self, role, command, env, directory):
        self.role, self._arguments = role, (command, env, directory)

    def __enter__(self):
        command, env, directory = self._arguments
        self.process = Process(command, env, cwd=directory)
        return self

    def __exit__(self, *_):
        self.process.__exit__()

    def check_alive(self):
        if self.process.popen.poll() is not None:
            raise RuntimeError(f"a {self.role} ended by itself:\n{self.process.output[-2000:]}")

    def crash(self):
        self.check_alive()
        self.__exit__()
        self.__enter__()


class Cluster(contextlib.ExitStack):
    def start(self, engine, directory):
        self.directory, self.services = directory, []
        self.postgres = self.enter_context(Postgres()) if engine == "postgres" else None
        self.ports = [free_port(), free_port()]
        serve = [BINARY, "serve", "--provider=emissornfe", f"--store={self.new_store('outbox')}"]
        for port in self.ports:
            options = ["--allow-loopback", f"--time-scale={TIME_SCALE}", f"--listen={port}"]
            self.run("dispatcher", [*serve, *options], {"FISCALHOOK_TOKEN": TOKEN}, directory)

    def new_store(self, name):
        return new_database(self.postgres.url) if self.postgres else self.directory / f"{name}.db"

    def run(self, *service):
        self.services.append(self.enter_context(Service(*service)))

    def call(self, account, method, path, body=None):
        """Tries both servers until one answers 2xx."""
        headers = {"Authorization": f"Bearer {TOKEN}", "X-Account": account}

        def attempt():
            self.ports.reverse()
            with contextlib.suppress(OSError, http.client.HTTPException):
                status, reply = request(self.ports[0], method, path, json.dumps(body), headers)
                assert status < 300 or status == 503, reply
                return status < 300 and json.loads(reply)

        return wait_until(attempt, f"{method} {path}")


class Shop:
    """An account with two webhooks at one URL, so that each authorization comes twice."""

    def __init__(self, cluster, language, deferred, broken=""):
        self.cluster, self.deferred = cluster, deferred
        self.name = f"{language}-{'deferred' if deferred else 'inline'}"
        directory, port = cluster.directory / self.name, free_port()
        (directory / "failed").mkdir(parents=True)
        self.database, self.store = directory / "shop.db", cluster.new_store(self.name)
        # Left open, so that no handler's connection is the last one and has to fold the log.
        cluster.enter_context(contextlib.closing(sqlite3.connect(self.database))).executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE runs (id, stale INTEGER);"
            "CREATE TABLE effects (id); CREATE TABLE notes (ref PRIMARY KEY, type);"
            + first_time_schema("sqlite")
        )
        url = f"http://127.0.0.1:{port}/"
        self.webhooks = [
            cluster.call(self.name, "POST", "/webhooks", {"url": url, "eventos": types})
            for types in (None, ["nfe.autorizada"])
        ]
        self.resent = set()
        env = {
            "SECRETS": " ".join(webhook["segredo"] for webhook in self.webhooks),
            "STORE": self.store,
            "LEASE": LEASE,
            "DEFERRED": int(deferred),
            "BREAK": broken,
            "PORT": port,
            "HOME": directory,
            "PHP_CLI_SERVER_WORKERS": 3,
        }
        gunicorn = [sys.executable, "-m", "gunicorn", "--workers=2", "--threads=4", "shop:app"]
        server, worker = {
            "python": (
                [*gunicorn, f"--bind=127.0.0.1:{port}", f"--pythonpath={APPS}"],
                [sys.executable, APPS / "shop.py"],
            ),
            "node": (["node", APPS / "shop.js"], ["node", APPS / "shop.js", "work"]),
            "php": (
                [*PHP, "-q", "-S", f"127.0.0.1:{port}", APPS / "shop.php"],
                [*PHP, APPS / "shop.php"],
            ),
        }[language]
        cluster.run("receiver", server, env, directory)
        cluster.services[-1].process.wait_for_port(port)
        for _ in range(2 * deferred):
            cluster.run("worker", worker, env, directory)

    def deliveries(self, webhook, status, page=1):
        path = f"/webhooks/{webhook['id']}/entregas?status={status}&page={page}"
        return self.cluster.call(self.name, "GET", path)

    def resend(self, webhook, delivery):
        path = f"/webhooks/{webhook['id']}/entregas/{delivery['id']}/reenviar"
        self.cluster.call(self.name, "POST", path)
        self.resent.add(delivery["id"])

    def is_settled(self):
        """Resends what ran out of attempts, as the manual tells an operator to."""
        for webhook in self.webhooks:
            if self.deliveries(webhook, "pendente")["data"]:
                return False
            for page in range(1, 1 + self.deliveries(webhook, "falhou")["meta"]["last_page"]):
                for delivery in self.deliveries(webhook, "falhou", page)["data"]:
                    if delivery["id"] not in self.resent:
                        self.resend(webhook, delivery)
                        return False
        if not self.deferred:
            return True
        counts = json.loads(fiscalhook("inbox", "stats", "--json", "--store", self.store).stdout)
        return counts["waiting"] == counts["held"] == 0

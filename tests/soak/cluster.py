"""The processes of a run: two platform servers on one outbox, and the shops that they send to."""

import contextlib
import http.client
import json
import sqlite3
import sys
from pathlib import Path

from support.command import BINARY, TOKEN, fiscalhook
from support.deliveries import HEADER, request, signature
from support.examples import PHP
from support.processes import Process, free_port, wait_until
from support.relay import FORWARD_SECRET
from support.rows import query
from support.servers import MariaDb, Postgres, new_database

from fiscalhook import first_time_schema

APPS = Path(__file__).parent / "apps"
LEASE = 10
TIME_SCALE = 600
ENGINES = {"sqlite": None, "postgres": Postgres, "mysql": MariaDb}


class Service:
    """A process that can be killed, and started again as it was."""

    def __init__(self, role, command, env, directory):
        self.role, self._arguments = role, (command, env, directory)

    def __enter__(self):
        self._orphans = contextlib.ExitStack()
        self._start()
        return self

    def __exit__(self, *_):
        with self._orphans:
            self.process.__exit__()

    def _start(self):
        command, env, directory = self._arguments
        self.process = Process(command, env, cwd=directory)

    def check_alive(self):
        if self.process.popen.poll() is not None:
            raise RuntimeError(f"a {self.role} ended by itself:\n{self.process.output[-2000:]}")

    def crash(self):
        self.check_alive()
        if self.role == "worker":
            # The children that its handlers forked live on until the run ends.
            self._orphans.enter_context(self.process.killed_alone())
        self.process.__exit__()
        self._start()


class Cluster(contextlib.ExitStack):
    def start(self, engine, directory):
        self.directory, self.services = directory, []
        self.engine, self.server = engine, ENGINES[engine] and self.enter_context(ENGINES[engine]())
        # MySQL cannot hold an outbox.
        outbox = directory / "outbox.db" if engine == "mysql" else self.new_store("outbox")
        self.ports = [free_port(), free_port()]
        serve = [BINARY, "serve", "--provider=emissornfe", f"--store={outbox}"]
        for port in self.ports:
            options = ["--allow-loopback", f"--time-scale={TIME_SCALE}", f"--listen={port}"]
            self.run("dispatcher", [*serve, *options], {"FISCALHOOK_TOKEN": TOKEN}, directory)

    def new_store(self, name):
        return new_database(self.server.url) if self.server else self.directory / f"{name}.db"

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
        directory, port, app_port = cluster.directory / self.name, free_port(), free_port()
        self.directory, self.port, self.damaged, self.mended = directory, port, None, 0
        for name in ("failed", "forked", "forked-and-done"):
            (directory / name).mkdir(parents=True)
        self.database, self.store = directory / "shop.db", cluster.new_store(self.name)
        # Left open, so that no handler's connection is the last one and has to fold the log.
        cluster.enter_context(contextlib.closing(sqlite3.connect(self.database))).executescript(
            "PRAGMA journal_mode = WAL;"
            "CREATE TABLE runs (id, stale INTEGER, ref, started INTEGER, ended INTEGER);"
            "CREATE TABLE effects (id); CREATE TABLE notes (ref PRIMARY KEY, type);"
            "CREATE TABLE seen (webhook_id PRIMARY KEY);" + first_time_schema("sqlite")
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
        if language == "relay":
            env["FISCALHOOK_SECRET"] = env["SECRETS"].replace(" ", "\n")
            env["FISCALHOOK_FORWARD_SECRET"] = FORWARD_SECRET
            cluster.run("receiver", gunicorn("behind_relay", app_port), env, directory)
        relay = [BINARY, "relay", "--provider=emissornfe", "--environment=homologation"]
        relay += [f"--store={self.store}", f"--forward=http://127.0.0.1:{app_port}/", "--metrics=0"]
        relay += ["--include-stale", "--concurrency=4", f"--timeout={LEASE // 2}"]
        server, worker = {
            "relay": ([*relay, f"--listen={port}"], [*relay, "--listen=0"]),
            "python": (gunicorn("shop", port), [sys.executable, APPS / "shop.py"]),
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
        if counts["dead"] and self.damaged and not self.mended:
            headers = {
                HEADER["emissornfe"]: signature(self.damaged, secret=self.webhooks[0]["segredo"])
            }
            self.mended = request(self.port, "POST", "/", self.damaged, headers)[0] == 200
            return False
        return counts["waiting"] == counts["held"] == 0

    def damage_a_row(self):
        """Changes a byte of a waiting event, if there is one, and keeps its body for a resend.

        An authorization will not do: its second copy could mend it before anyone saw it dead.
        """
        changed, original = {
            "sqlite": ("CAST('[' || substr(body, 2) AS BLOB)", "hex(body)"),
            "postgres": ("overlay(body PLACING '[' FROM 1)", "encode(body, 'hex')"),
            "mysql": ("CONCAT('[', substr(body, 2))", "hex(body)"),
        }[self.cluster.engine]
        waiting = "state = 0 AND body IS NOT NULL"
        chosen = f"SELECT max(position) FROM fiscalhook_events WHERE {waiting} AND version % 8 <> 3"
        update = f"UPDATE fiscalhook_events SET body = {changed} WHERE {waiting} AND position ="
        if self.cluster.engine == "mysql":
            # Its UPDATE has no RETURNING. Only a plain SELECT takes no locks.
            statement = f"""{chosen} INTO @chosen; {update} @chosen; SET @changed = ROW_COUNT();
                SELECT {original} FROM fiscalhook_events WHERE position = @chosen AND @changed"""
        else:
            statement = f"{update} ({chosen}) RETURNING {original}"
        try:
            found = query(self.store, statement)
        except RuntimeError as error:
            # It lost to a worker, and is called again until a row is damaged.
            if "deadlock" not in str(error).lower():
                raise
        else:
            self.damaged = b"{" + bytes.fromhex(found)[1:] if found else None

    def children(self):
        """How many children its handlers forked, and how many of those cannot use the store."""
        forked = [path.name for path in (self.directory / "forked").iterdir()]

        def stuck():
            # A receiver's children are killed with it, perhaps before they are done.
            alive = (name for name in forked if is_running(name.partition("-")[0]))
            return sum(not (self.directory / "forked-and-done" / name).exists() for name in alive)

        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not stuck(), "the last children")
        return len(forked), stuck()


def gunicorn(module, port):
    options = ["--workers=2", "--threads=4", f"--bind=127.0.0.1:{port}", f"--pythonpath={APPS}"]
    return [sys.executable, "-m", "gunicorn", *options, f"{module}:app"]


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False

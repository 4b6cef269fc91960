"""A shop: its processes and its own database, and what an operator does for it."""

import contextlib
import json
import sqlite3
import sys
from pathlib import Path

from support.command import BINARY, fiscalhook
from support.deliveries import HEADER, request, signature
from support.examples import PHP
from support.processes import free_port, wait_until
from support.relay import FORWARD_SECRET
from support.rows import query

from fiscalhook import first_time_schema

from .plan import TYPES
from .poster import TOKEN

APPS = Path(__file__).parent / "apps"
LEASE = 10


class Shop:
    """At EmissorNFe it has two webhooks at one URL, so that each authorization comes twice."""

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
            "CREATE TABLE runs (name, stale INTEGER, ref, started INTEGER, ended INTEGER);"
            "CREATE TABLE effects (name); CREATE TABLE notes (ref PRIMARY KEY, kind);"
            "CREATE TABLE seen (key PRIMARY KEY);" + first_time_schema("sqlite")
        )
        url = f"http://127.0.0.1:{port}/emissornfe"
        self.webhooks = [
            cluster.call(self.name, "POST", "/webhooks", {"url": url, "eventos": types})
            for types in (None, ["nfe.autorizada"])
        ]
        self.resent = set()
        env = {
            "SECRETS_emissornfe": "\n".join(webhook["segredo"] for webhook in self.webhooks),
            "SECRETS_focusnfe": TOKEN,
            "SECRETS_asaas": TOKEN,
            "STORE": self.store,
            "LEASE": LEASE,
            "DEFERRED": int(deferred),
            "BREAK": broken,
            "PORT": port,
            "HOME": directory,
            "PHP_CLI_SERVER_WORKERS": 3,
        }
        if language == "relay":
            env["FISCALHOOK_FORWARD_SECRET"] = FORWARD_SECRET
            cluster.run("receiver", gunicorn("behind_relay", app_port), env, directory)
        server, worker = {
            "relay": (self._relay(port, app_port), self._relay(0, app_port)),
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

    def _relay(self, port, app_port):
        """Writes a relay's settings, and gives its command."""
        settings = f'''store = "{self.store}"
            listen = "{port}"
            metrics = "0"
            concurrency = 4
            timeout = {LEASE // 2}'''
        for provider in TYPES:
            settings += f"""
                [[route]]
                path = "/{provider}"
                provider = "{provider}"
                environment = "homologation"
                secret_env = "SECRETS_{provider}"
                forward = "http://127.0.0.1:{app_port}/"
                forward_secret_env = "FISCALHOOK_FORWARD_SECRET"
                include_stale = true"""
        path = self.directory / f"relay-{port}.toml"
        path.write_text(settings)
        return [BINARY, "relay", "--config", path]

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
            self.mended = request(self.port, "POST", "/emissornfe", self.damaged, headers)[0] == 200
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
        waiting = "state = 0 AND body IS NOT NULL AND provider = 'emissornfe'"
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

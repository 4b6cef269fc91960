"""The processes of a run: a database, two platform servers on one outbox, and the shops' own."""

import contextlib
import http.client
import json

from support.command import BINARY, TOKEN
from support.deliveries import request
from support.processes import Process, free_port, wait_until
from support.servers import MariaDb, Postgres, new_database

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

"""Private database servers on free loopback ports, each in a temporary directory."""

import contextlib
import glob
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path
from urllib.parse import urlsplit

from .processes import Process, free_port, is_listening

# The servers refuse to run as root.
IS_ROOT = os.name == "posix" and os.geteuid() == 0
AS_USER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if IS_ROOT else {}
PASSWORD = "test-only-password"


def program(name):
    debian = sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"], "/usr/sbin"]))
    if found is None:
        raise FileNotFoundError(f"{name} is missing: run scripts/system-packages test")
    return found


def run(*command, **options):
    done = subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, **options
    )
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def is_mysql(url):
    return str(url).startswith("mysql://")


def mysql_login(url):
    """The arguments with which MariaDB's programs reach the database at `url`."""
    at = urlsplit(url)
    return [
        "--no-defaults", f"--host={at.hostname}", f"--port={at.port}", f"--user={at.username}",
        f"--password={at.password}", at.path[1:],
    ]  # fmt: skip


def sql(url, statement):
    """Runs a statement on PostgreSQL or MySQL and returns its rows as text."""
    if is_mysql(url):
        return run(program("mariadb"), *mysql_login(url), "-NB", input=statement).strip()
    return run(program("psql"), url, "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement).strip()


def new_database(url):
    """Creates an empty database on the server at `url`, and returns its URL."""
    name = f"test_{uuid.uuid4().hex}"
    sql(url, f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


def make_certificate(directory, **owner):
    """Leaves `ca.crt`, and a `server.crt` from it that names `localhost` alone."""
    new = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj"
    for command in (
        f"{new} /CN=authority -keyout ca.key -out ca.crt",
        f"{new} /CN=localhost -keyout server.key -out server.crt -CA ca.crt -CAkey ca.key"
        " -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
    ):
        run(*command.split(), cwd=directory, **owner)


class Server:
    """Use it in a `with`. It can be stopped, frozen and started again on the same port."""

    stop_signal = signal.SIGTERM

    def __init__(self, *options):
        self.options = options
        self.port = free_port()
        self.process = None

    def __enter__(self):
        with contextlib.ExitStack() as self._stack:
            self.directory = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
            if AS_USER:
                shutil.chown(self.directory, AS_USER["user"])
            self._stack.callback(self.stop)
            self.prepare()
            self.start()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def prepare(self):
        make_certificate(self.directory, **AS_USER)

    def is_ready(self):
        return is_listening(self.port)

    def start(self):
        self.process = Process([*self.command(), *self.options], cwd=self.directory, **AS_USER)
        self.process.wait_for(self.is_ready, f"{type(self).__name__} to start")

    def stop(self):
        if self.process is not None:
            self.thaw()
            with self.process:
                self.process.popen.send_signal(self.stop_signal)
                self.process.popen.wait(60)
            self.process = None

    def freeze(self):
        self.process.signal(signal.SIGSTOP)

    def thaw(self):
        self.process.signal(signal.SIGCONT)

    def run(self, *command):
        return run(*command, cwd=self.directory, **AS_USER)


class Postgres(Server):
    stop_signal = signal.SIGINT

    @property
    def url(self):
        return f"postgres://postgres:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        super().prepare()
        (self.directory / "password").write_text(PASSWORD)
        self.run(
            program("initdb"), "data", "--username=postgres", "--pwfile=password",
            "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync",
        )  # fmt: skip

    def command(self):
        return [
            program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "",
            "--max_connections=300",
            f"--ssl_cert_file={self.directory}/server.crt",
            f"--ssl_key_file={self.directory}/server.key",
        ]  # fmt: skip

    def is_ready(self):
        check = [program("pg_isready"), "--quiet", "--dbname", self.url]
        return subprocess.run(check, check=False).returncode == 0

    def crash(self):
        """Stops at once, with no checkpoint, and starts again by recovering from the log."""
        self.process.popen.send_signal(signal.SIGQUIT)
        self.stop()
        self.start()


class PgBouncer(Server):
    """Pools a new database by transaction, and wipes each session after every transaction."""

    def __init__(self, postgres_url):
        super().__init__()
        self.database = urlsplit(new_database(postgres_url))

    @property
    def url(self):
        return f"postgres://postgres:{PASSWORD}@127.0.0.1:{self.port}{self.database.path}"

    def prepare(self):
        (self.directory / "users").write_text(f'"postgres" "{PASSWORD}"\n')
        (self.directory / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.database.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 2\nserver_reset_query_always = 1\n"
        )

    def command(self):
        return [program("pgbouncer"), "pgbouncer.ini"]


class Redis(Server):
    @property
    def url(self):
        return f"redis://:{PASSWORD}@127.0.0.1:{self.port}"

    def command(self):
        return [
            program("redis-server"), "--bind", "127.0.0.1", "--port", self.port,
            "--requirepass", PASSWORD, "--save", "", "--appendonly", "yes",
        ]  # fmt: skip

    def is_ready(self):
        return super().is_ready() and self.call("PING") == "PONG"

    def call(self, *words):
        login = ["-p", self.port, "-a", PASSWORD, "--no-auth-warning"]
        return run(program("redis-cli"), *login, *words).strip()


class MariaDb(Server):
    daemon = "mariadbd"

    @property
    def url(self):
        return f"mysql://test:{PASSWORD}@127.0.0.1:{self.port}/test"

    def prepare(self):
        super().prepare()
        self.install("--no-defaults", f"--datadir={self.directory}/data")
        (self.directory / "init.sql").write_text(
            "CREATE DATABASE IF NOT EXISTS test;\n"
            f"CREATE USER IF NOT EXISTS test@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON *.* TO test@'127.0.0.1' WITH GRANT OPTION;\n"
        )

    def install(self, *options):
        self.run(program("mariadb-install-db"), *options, "--skip-test-db")

    def command(self):
        return [
            program(self.daemon), "--no-defaults", "--bind-address=127.0.0.1",
            f"--port={self.port}", "--skip-name-resolve", "--max-connections=300",
            f"--datadir={self.directory}/data", f"--socket={self.directory}/socket",
            f"--init-file={self.directory}/init.sql",
            # A server that starts deletes the temporary tables of any other in its directory.
            f"--tmpdir={self.directory}",
        ]  # fmt: skip

    def is_ready(self):
        return "ready for connections" in self.process.output

    def crash(self):
        """Is killed, and starts again by recovering from the log."""
        self.process.__exit__()
        self.start()


class MySql(MariaDb):
    """Oracle's server, which Debian lacks, from the installation at `prefix`."""

    def __init__(self, prefix, *options):
        super().__init__("--loose-mysqlx=OFF", *options)
        self.daemon = f"{prefix}/bin/mysqld"

    def install(self, *options):
        self.run(program(self.daemon), *options, "--initialize-insecure")

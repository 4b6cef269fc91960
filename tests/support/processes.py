"""Child processes that listen on loopback and never outlive their test."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, what, seconds=60):
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return result


class Process:
    """A command in a session of its own, with its output kept. Use it in a `with`."""

    def __init__(self, command, env=None, **options):
        self._log = tempfile.NamedTemporaryFile("a")  # noqa: SIM115 - closed on exit
        self.popen = subprocess.Popen(
            [str(part) for part in command],
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **options,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._log.close()

    @property
    def output(self):
        with open(self._log.name, errors="replace") as log:
            return log.read()

    def wait_for(self, condition, what):
        def is_ready():
            if self.popen.poll() is not None:
                raise RuntimeError(f"{self.popen.args[0]} ended early:\n{self.output}")
            return condition()

        return wait_until(is_ready, what)

    def wait_for_port(self, port):
        self.wait_for(lambda: is_listening(port), f"{self.popen.args[0]} to listen")

    def family(self):
        """Its id and its children's. PostgreSQL's and FPM's children leave the process group."""
        if self.popen.returncode is not None:
            return []
        pids = [self.popen.pid]
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                if int(stat.read_text().rpartition(")")[2].split()[1]) == self.popen.pid:
                    pids.append(int(stat.parent.name))
        return pids

    def signal(self, number):
        for pid in self.family():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    @contextlib.contextmanager
    def killed_alone(self):
        """Kills it, and leaves its children alive until the block ends."""
        self.popen.send_signal(signal.SIGSTOP)
        children = self.family()[1:]
        self.popen.kill()
        self.popen.wait()
        try:
            yield children
        finally:
            for pid in children:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def kill(self):
        # Stopped first, so that it starts no child in place of one that dies.
        self.popen.send_signal(signal.SIGSTOP)
        self.signal(signal.SIGKILL)
        self.popen.wait()

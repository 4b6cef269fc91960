"""Runs Windows programs under Wine, in the prefix that test_windows.py sets up."""

import os
import re
import signal
import subprocess
import tempfile
import threading

from support import ROOT
from support.command import TOKEN
from support.processes import Process
from support.relay import SECRETS

BUILD, SUPPORT = ROOT / "build/windows", ROOT / "tests/platforms/windows"
WINE, PYTHON, NODE = SUPPORT / "wine", BUILD / "runtimes/python.exe", BUILD / "runtimes/node.exe"
DRIVE_C = BUILD / "prefix/drive_c"
# All that is tested is installed here, and so runs from a path with spaces and accents.
HOME = DRIVE_C / "Emissão de notas"


def windows_path(path):
    named = f"C:/{path.relative_to(DRIVE_C)}" if path.is_relative_to(DRIVE_C) else f"Z:{path}"
    return named.replace("/", "\\")


class Program(Process):
    """Leaving its `with` kills it, as abruptly as TerminateProcess does."""

    def __init__(self, *command, cwd=HOME, **env):
        libraries = [HOME / "site-packages", BUILD / "runtimes/test-libraries"]
        settings = {
            "PYTHONPATH": ";".join(map(windows_path, libraries)),
            "WINEPATH": windows_path(PYTHON.parent),
            "FISCALHOOK_TOKEN": TOKEN,
        }
        named = (windows_path(it) if isinstance(it, os.PathLike) else str(it) for it in command)
        self._log = tempfile.NamedTemporaryFile("ab", 0)  # noqa: SIM115 - closed on exit
        self.popen = subprocess.Popen(
            [WINE, *named],
            cwd=cwd,
            env={**os.environ, **settings, **SECRETS, **env},
            stdin=subprocess.DEVNULL,
            # Under Wine, Python cannot write to a file that it inherits, nor Node to a pipe.
            stdout=subprocess.PIPE if command[0] == PYTHON else self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._copier = threading.Thread(target=self._copy_output, daemon=True)
        self._copier.start()

    def _copy_output(self):
        if self.popen.stdout:
            with self.popen.stdout as lines:
                self._log.writelines(lines)

    def wait_for_text(self, pattern):
        return self.wait_for(lambda: re.search(pattern, self.output), pattern)

    def press_ctrl_c(self):
        """Wine turns SIGINT into the console's Ctrl-C event."""
        self.popen.send_signal(signal.SIGINT)

    def kill(self):
        self.popen.kill()
        self.popen.wait()
        self._copier.join(60)

    def finish(self, status=0, seconds=120):
        """Waits for it to end with this status, and returns its output."""
        with self:
            self.popen.wait(seconds)
            self._copier.join(60)
            assert self.popen.returncode == status, self.output
            return self.output

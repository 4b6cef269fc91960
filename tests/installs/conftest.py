"""Each test installs fiscalhook as a stranger would, in a directory outside the checkout."""

import shutil

import pytest
from support import ROOT
from support.servers import run

TARGET = ROOT / "target/installs"


@pytest.fixture(autouse=True)
def _quick_builds(monkeypatch):
    """The commands are the user's own. Only the optimiser is off, and dependencies build once."""
    monkeypatch.setenv("CARGO_TARGET_DIR", str(TARGET))
    monkeypatch.setenv("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
    for inherited in ("MAKEFLAGS", "MAKELEVEL", "PROFILE", "FISCALHOOK_PROFILE"):
        monkeypatch.delenv(inherited, raising=False)
    # Cargo would take an earlier run's build for that of an archive, whose files look old.
    for fingerprint in TARGET.glob("*/.fingerprint/fiscalhook-*"):
        shutil.rmtree(fingerprint)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of the working tree as it is now, committed or not."""
    copy = tmp_path_factory.mktemp("repository")
    names = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).exists(), names.splitlines()):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=no"]
    for command in ("init --initial-branch=main", "add --all", "commit --message=snapshot"):
        run("git", *author, *command.split(), cwd=copy)
    return copy


@pytest.fixture
def clone(repository, tmp_path):
    run("git", "clone", repository, tmp_path / "clone")
    return tmp_path / "clone"


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    return tmp_path / "site"

import os
import shutil
import tarfile
from pathlib import Path

import pytest
from support.deliveries import SECRET, delivery
from support.manual import code
from support.servers import run


def packaged(clone, directory):
    run("cargo", "package", "--locked", "--no-verify", "--package", "fiscalhook", cwd=clone)
    (crate,) = Path(os.environ["CARGO_TARGET_DIR"]).glob("package/fiscalhook-*.crate")
    with tarfile.open(crate) as archive:
        archive.extractall(directory, filter="data")
    crate.unlink()
    return directory / crate.stem


@pytest.mark.parametrize("source", ["git", "package"])
def test_the_crate_runs_the_quick_start(site, repository, clone, tmp_path, source):
    run("cargo", "init", "--vcs", "none", cwd=site)
    # The same versions as everywhere else, so that none is built twice.
    shutil.copy(clone / "Cargo.lock", site)
    git = ["--git", f"file://{repository}"]
    origin = git if source == "git" else ["--path", packaged(clone, tmp_path)]
    run("cargo", "add", "fiscalhook", *origin, "--features", "sqlite", cwd=site)
    (site / "src/main.rs").write_text(code("docs/rust.md", "rust"))
    assert run("cargo", "run", "--release", cwd=site).startswith("invoice Some(")


def test_cargo_installs_the_command(site, repository, monkeypatch):
    git = ["--git", f"file://{repository}"]
    run("cargo", "install", "--locked", *git, "fiscalhook-cli", "--root", site, cwd=site)
    monkeypatch.setenv("FISCALHOOK_SECRET", SECRET)
    sent = delivery(ref="PED-7")
    signature = ["--signature", sent.headers["X-Webhook-Signature"]]
    verify = [site / "bin/fiscalhook", "verify", "--provider", "emissornfe", *signature, "-"]
    assert "PED-7" in run(*verify, input=sent.body.decode())

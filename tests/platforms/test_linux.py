"""The Linux files of a release, each installed alone and run wherever this machine can run it."""

import json
import re
import shutil
import sys
import tarfile
import zipfile
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT, command, relay
from support.deliveries import delivery, post
from support.manual import assert_receives, code
from support.processes import free_port
from support.servers import run
from support.sinks import sink

import fiscalhook

RELEASE, RUNTIMES = ROOT / "dist/release", ROOT / "build/platforms"
OLD_GLIBC = RUNTIMES / "x64/x86_64-conda-linux-gnu/sysroot/lib64"
ON_OLD_GLIBC = [OLD_GLIBC / "ld-linux-x86-64.so.2", "--library-path", OLD_GLIBC]
ON_ARM = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
WHEEL_TAGS = {
    "linux-x64": "manylinux2014_x86_64",
    "linux-arm64": "manylinux2014_aarch64",
    "linux-x64-musl": "musllinux_1_2_x86_64",
    "linux-arm64-musl": "musllinux_1_2_aarch64",
}


def wheel(platform):
    (found,) = RELEASE.glob(f"*{WHEEL_TAGS[platform]}*.whl")
    return found


@pytest.mark.parametrize(
    ("platform", "python"),
    [
        ("linux-x64", [RUNTIMES / "x64/bin/python3"]),
        ("linux-arm64", [*ON_ARM, RUNTIMES / "arm64/bin/python3"]),
    ],
)
def test_a_wheel_passes_the_vectors(platform, python, tmp_path, monkeypatch):
    """The scenarios among them run on SQLite files."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path]
    run(*pip, "--no-index", "--platform", WHEEL_TAGS[platform], "--no-deps", wheel(platform))
    run(*pip, f"pytest=={pytest.__version__}", "exceptiongroup", "tomli")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    tests = ["--noconftest", "-p", "no:cacheprovider", "bindings/python/tests/test_vectors.py"]
    assert "1 passed" in run(*python, "-m", "pytest", "-q", *tests, cwd=ROOT, timeout=900)


@pytest.mark.parametrize(
    "runner",
    [
        [*ON_OLD_GLIBC, RUNTIMES / "x64/bin/node"],
        # No Node 20 for Arm is to be had from a registry, and Bun loads the same addon.
        [*ON_ARM, RUNTIMES / "bun-arm64/package/bin/bun", "test", "--timeout=900000"],
    ],
    ids=["x64-glibc-2.17", "arm64"],
)
def test_the_tarball_passes_the_vectors(runner, tmp_path):
    (tarball,) = RELEASE.glob("*.tgz")
    (tmp_path / "package.json").write_text("{}")
    run("npm", "install", "--offline", "--no-audit", "--no-fund", tarball, cwd=tmp_path)
    for directory in ("vectors", "bindings/node/test"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    (report := tmp_path / "report").mkdir()
    tests = "./bindings/node/test/vectors.test.js"
    run("env", f"FISCALHOOK_VECTOR_REPORT={report}", *runner, tests, cwd=tmp_path, timeout=900)
    counts = (json.loads(it.read_bytes())["count"] for it in ROOT.glob("vectors/*.json"))
    assert int((report / "node").read_text()) == sum(counts)


def test_the_php_archive_runs_the_quick_start(tmp_path):
    (archive,) = RELEASE.glob("fiscalhook-php*.tar.gz")
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path, filter="data")
    (tmp_path / "php").rename(tmp_path / "vendor")
    (tmp_path / "public").mkdir()
    (tmp_path / "public/index.php").write_text(code("docs/php.md", "php"))
    php, port = ["php", "-n", "-d", f"extension={tmp_path}/fiscalhook.so"], free_port()
    assert_receives([*php, "-S", f"127.0.0.1:{port}", "-t", "public"], port, tmp_path)


def test_the_source_package_is_the_one_that_test_installs_builds():
    def contents(directory):
        (path,) = directory.glob("fiscalhook-[0-9]*.tar.gz")
        with tarfile.open(path) as packed:
            return {it.name: packed.extractfile(it).read() for it in packed if it.isfile()}

    assert contents(RELEASE) == contents(ROOT / "dist")


def symbols(library, which):
    lines = run("nm", "--dynamic", which, library).splitlines()
    # Unless it is weak, since then it may be absent.
    return {line.split()[-1] for line in lines if line.split()[-2] != "w"}


@pytest.mark.parametrize("platform", WHEEL_TAGS)
def test_a_library_needs_only_the_c_library_that_its_name_promises(platform, tmp_path):
    with zipfile.ZipFile(wheel(platform)) as packed:
        (module,) = (packed.extract(it, tmp_path) for it in packed.namelist() if ".so" in it)
    for library in (module, RELEASE / f"fiscalhook.{platform}.node"):
        needed = set(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", library)))
        wanted = symbols(library, "--undefined-only")
        wanted = {it for it in wanted if not re.match("_?Py|napi_|node_api_", it)}
        if platform.endswith("musl"):
            assert needed == {"libc.so"}
            assert wanted - symbols("/lib/ld-musl-x86_64.so.1", "--defined-only") == set()
        else:
            assert [it for it in needed if not re.match(r"lib(c|m|dl|pthread)\.|ld-", it)] == []
            assert max(int(re.search(r"@GLIBC_2\.(\d+)", it)[1]) for it in wanted) <= 17


@pytest.fixture(params=["x64", "arm64"])
def static_command(request, tmp_path, monkeypatch):
    with tarfile.open(RELEASE / f"fiscalhook-linux-{request.param}.tar.gz") as packed:
        packed.extractall(tmp_path, filter="data")
    binary = tmp_path / "fiscalhook"
    assert "NEEDED" not in run("readelf", "--dynamic", binary)
    if request.param == "arm64":
        emulated, binary = binary, tmp_path / "emulated"
        binary.write_text(f'#!/bin/sh\nexec qemu-aarch64 {emulated} "$@"\n')
        binary.chmod(0o755)
    for module in (command, relay):
        monkeypatch.setattr(module, "BINARY", binary)


def is_for_the_command(case):
    """It takes one secret and no limits, and a captured request has only plain headers."""
    texts = [*case["secrets"], *case["headers"], *case["headers"].values()]
    is_plain = all(isinstance(it, str) and re.fullmatch(r"[!-~]([ -~]*[!-~])?", it) for it in texts)
    return is_plain and len(case["secrets"]) == 1 and not {"tolerance", "max_body"} & set(case)


@pytest.mark.usefixtures("static_command")
def test_the_static_command_verifies_as_the_vectors_say():
    def verify(case):
        body = b64decode(case["body_base64"])
        headers = {**case["headers"], "Content-Length": len(body)}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        options = ["--provider", case["provider"], f"--now={case['now']}"]
        options += ["--header", case["header"]] if "header" in case else []
        capture = f"POST / HTTP/1.1\r\n{head}\r\n".encode() + body
        done = command.fiscalhook("verify", *options, "-", input=capture, secret=case["secrets"][0])
        return (done.returncode == 0) == ("event" in case)

    files = (Path(ROOT, "vectors", it) for it in ("signatures.json", "envelopes.json"))
    cases = [case for file in files for case in json.loads(file.read_bytes())["cases"]]
    cases = list(filter(is_for_the_command, cases))
    assert len(cases) > 400
    with ThreadPoolExecutor(2) as pool:
        results = zip(cases, pool.map(verify, cases), strict=True)
        assert [case["name"] for case, is_right in results if not is_right] == []


@pytest.mark.usefixtures("static_command")
def test_the_static_command_relays_through_sqlite(tmp_path):
    sent, store = delivery(ref="P-1"), tmp_path / "relay.db"
    with sink() as app, relay.one_route(store, app.url) as running:
        assert [post(running.port, "/", sent)[1] for _ in "12"] == ["queued", "duplicate"]
        running.wait_for_attempts(1, outcome="handled")
    assert [event["id"] for event in relay.forwarded(app)] == [sent.id]
    assert [entry.outcome for entry in fiscalhook.Inbox(store).history("P-1")] == ["handled"]

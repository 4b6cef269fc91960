"""The Windows files of dist/release, under Wine. `make test-windows` builds them and runs this."""

import contextlib
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import uuid
import zipfile

import pytest
from platforms.windows.programs import (
    BUILD,
    DRIVE_C,
    HOME,
    NODE,
    PYTHON,
    SUPPORT,
    WINE,
    Program,
    windows_path,
)
from support import ROOT
from support.command import TOKEN
from support.deliveries import SECRET, delivery, post, request
from support.processes import Process, free_port, is_listening, wait_until
from support.relay import forwarded
from support.servers import run
from support.sinks import sink

RELEASE = ROOT / "dist/release"
COMMAND, PACKAGE = HOME / "fiscalhook.exe", HOME / "node_modules/fiscalhook"
SHOPS = {"python": [PYTHON, HOME / "shop.py"], "node": [NODE, HOME / "shop.js"]}
WINDOWS_OWN = re.compile(
    r"(api-ms-win-.*|advapi32|bcrypt|bcryptprimitives|crypt32|kernel32|msvcrt|ncrypt|ntdll|secur32"
    r"|userenv|ws2_32)\.dll"
)

each_language = pytest.mark.parametrize("language", SHOPS)


def shop(language, role, store, *refs, namespace="shop", **options):
    return Program(*SHOPS[language], role, store, namespace, *refs, **options)


def said(word, *outputs):
    return [ref for output in outputs for ref in re.findall(rf"^{word} (\S+)\n", output, re.M)]


def counts(store, namespace="shop"):
    arguments = ["inbox", "stats", "--store", store, "--namespace", namespace, "--json"]
    return json.loads(Program(COMMAND, *arguments).finish())


@pytest.fixture(scope="module", autouse=True)
def windows():
    """A new Wine prefix, with the release's files installed as a user would."""
    prefix = {"WINEPREFIX": str(BUILD / "prefix")}
    shutil.rmtree(BUILD / "prefix", ignore_errors=True)
    (BUILD / "prefix").mkdir()
    with Process(["wineserver", "--foreground", "--persistent"], prefix) as server:
        try:
            Program("wineboot", "--init", cwd=ROOT).finish()
            Program("winecfg", "-v", "win10", cwd=ROOT).finish()
            if not (DRIVE_C / "windows/system32/bcryptprimitives.dll").exists():
                shutil.copy(BUILD / "bcryptprimitives.dll", DRIVE_C / "windows/system32")
            install()
            yield
        finally:
            # It ends the programs of its prefix as it goes.
            server.popen.send_signal(signal.SIGINT)
            server.popen.wait(60)


def install():
    with zipfile.ZipFile(RELEASE / "fiscalhook-win32-x64.zip") as archive:
        archive.extractall(HOME)
    for name in ("shop.py", "shop.js"):
        shutil.copy(SUPPORT / name, HOME)
    (wheel,) = RELEASE.glob("fiscalhook-*-win_amd64.whl")
    target = ["--target", HOME / "site-packages", "--platform", "win_amd64"]
    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", *target, wheel)
    (tarball,) = RELEASE.glob("fiscalhook-*.tgz")
    run("npm", "install", "--offline", "--no-audit", "--no-fund", "--prefix", HOME, tarball)


@pytest.fixture
def folder():
    path = HOME / f"João & Cia {uuid.uuid4().hex[:8]}"
    path.mkdir()
    return path


@pytest.fixture(params=["sqlite", "postgres", "mysql", "redis"])
def any_store(request, folder):
    if request.param == "sqlite":
        return folder / "emissões.db"
    return os.environ[f"FISCALHOOK_TEST_{request.param.upper()}"]


def test_no_file_needs_a_dll_that_windows_lacks():
    (module,) = HOME.glob("site-packages/fiscalhook/*.pyd")
    addon = PACKAGE / "bindings/node/fiscalhook.win32-x64.node"
    for file, allowed in [(COMMAND, []), (addon, []), (module, ["python3.dll"])]:
        headers = run("x86_64-w64-mingw32-objdump", "--private-headers", file)
        needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)", headers)}
        assert "kernel32.dll" in needed
        assert [name for name in needed if not WINDOWS_OWN.fullmatch(name)] == allowed


def cargo_on_wine(*command):
    settings = {
        "CARGO_BUILD_TARGET": "x86_64-pc-windows-gnu",
        "CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER": str(WINE),
    }
    return run(*command, cwd=ROOT, env={**os.environ, **settings})


def test_the_portable_rust_tests_pass():
    print(cargo_on_wine(ROOT / "scripts/test-portable", "rust"))


def test_the_store_suite_passes_on_mysql_and_redis():
    """Its PostgreSQL part sets itself up with psql, which Wine does not have."""
    packages = ["--package", "fiscalhook", "--package", "fiscalhook-cli", "--all-features"]
    tests = ["--test=stores", "--", "::mysql::", "::redis::"]
    assert "running 0 tests" not in cargo_on_wine("cargo", "test", "--locked", *packages, *tests)


@each_language
def test_the_portable_tests_of_a_binding_pass(language):
    # Inside the installed package, so that Node's tests find it and not the repository's.
    for name in ("scripts", "vectors", "tests/support", "bindings/node/test", "bindings/python"):
        shutil.copytree(ROOT / name, PACKAGE / name, dirs_exist_ok=True)
    # Only a file that Windows itself opened suits both Python and Node as their output.
    command = f"python scripts/test-portable {language} >{language}.log 2>&1"
    try:
        Program("cmd", "/c", command, cwd=PACKAGE).finish(seconds=900)
    finally:
        print((PACKAGE / f"{language}.log").read_text(errors="replace"))


@each_language
def test_each_store_remembers_an_event_for_the_next_process(language, any_store):
    is_redis, namespace = str(any_store).startswith("redis"), uuid.uuid4().hex
    first, second = (
        shop(language, "inline", any_store, "P-1", namespace=namespace).finish() for _ in range(2)
    )
    assert (said("started", first), said("started", second)) == (["P-1"], [])
    assert said("duplicate", second) == ["P-1"]
    if not is_redis:
        shop(language, "receive", any_store, "P-2", namespace=namespace).finish()
        drained = shop(language, "drain", any_store, namespace=namespace).finish()
        assert said("finished", drained) == ["P-2"]


@each_language
def test_a_path_is_a_file_however_it_is_written(language, folder):
    path = windows_path(folder / "emissões.db")
    spellings = [path, path.replace("\\", "/"), f"sqlite:///{path}", path[2:], r".\emissões.db"]
    outputs = [shop(language, "receive", it, "P-1", cwd=folder).finish() for it in spellings]
    assert [it.split()[0] for it in outputs] == ["queued"] + ["duplicate"] * 4
    assert [it.name for it in folder.glob("*.db")] == ["emissões.db"]


def test_processes_that_race_for_a_new_file_handle_each_event_once(folder):
    store, refs = folder / "hooks.db", [f"P-{number}" for number in range(150)]
    languages = [*SHOPS] * 2
    received = [*map(Program.finish, [shop(it, "receive", store, *refs) for it in languages])]
    assert sorted(said("queued", *received)) == sorted(refs)
    assert len(said("duplicate", *received)) == 3 * len(refs)
    drained = map(Program.finish, [shop(it, "drain", store) for it in languages])
    assert sorted(said("finished", *drained)) == sorted(refs)


def test_killed_receivers_and_workers_lose_no_event(folder):
    store, acknowledged, handled, kills = folder / "hooks.db", [], [], 0
    for round in range(4):
        refs = [f"{round}-{number}" for number in range(1000)]
        with contextlib.ExitStack() as running:
            receivers = [
                running.enter_context(shop(it, "receive", store, *(f"{ref}{it}" for ref in refs)))
                for it in SHOPS
            ]
            workers = [running.enter_context(shop(it, "work", store, LEASE="2")) for it in SHOPS]
            for worker in workers:
                worker.wait_for_text("finished")
            for process in receivers + workers:
                process.kill()
            kills += len(workers)
            acknowledged += said("queued", *(it.output for it in receivers))
            handled += said("finished", *(it.output for it in workers))

    def is_drained():
        drains = [shop(it, "drain", store) for it in SHOPS]
        handled.extend(said("finished", *map(Program.finish, drains)))
        left = counts(store)
        return left["waiting"] + left["held"] + left["dead"] == 0

    wait_until(is_drained, "the leases of the killed workers to end", 300)
    assert acknowledged
    assert set(acknowledged) <= set(handled)
    # Only the event in a worker's hands as it was killed may run again.
    assert len(handled) - len(set(handled)) <= kills
    with contextlib.closing(sqlite3.connect(store)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@each_language
def test_ctrl_c_lets_a_worker_finish_the_event_in_hand(language, folder):
    shop(language, "receive", "hooks.db", "gate", "next", cwd=folder).finish()
    with shop(language, "work", "hooks.db", cwd=folder) as worker:
        worker.wait_for_text("started gate")
        worker.press_ctrl_c()
        worker.wait_for_text("SIGINT")
        (folder / "gate").touch()
        assert "stopped after 1" in worker.finish()
    assert said("finished", shop(language, "drain", "hooks.db", cwd=folder).finish()) == ["next"]


@each_language
def test_ctrl_c_stops_an_idle_worker(language, folder):
    shop(language, "receive", "hooks.db", "P-1", cwd=folder).finish()
    with shop(language, "work", "hooks.db", cwd=folder) as worker:
        worker.wait_for_text("finished P-1")
        worker.press_ctrl_c()
        assert "stopped after 1" in worker.finish()


@each_language
def test_a_second_ctrl_c_ends_a_worker_that_is_stuck(language, folder):
    shop(language, "receive", "hooks.db", "stuck", cwd=folder).finish()
    with shop(language, "work", "hooks.db", cwd=folder) as worker:
        worker.wait_for_text("started stuck")
        worker.press_ctrl_c()
        with pytest.raises(subprocess.TimeoutExpired):
            worker.popen.wait(1)
        worker.press_ctrl_c()
        # Unix sees only the last byte of STATUS_CONTROL_C_EXIT.
        worker.finish(status=0x3A)


def listening_port(server):
    return int(server.wait_for_text(r"listening on http://127.0.0.1:(\d+)\n")[1])


def relay(store, url, namespace):
    route = ["--provider", "emissornfe", "--environment", "homologation", "--forward", url]
    options = ["--store", store, "--namespace", namespace, "--timeout", 5]
    return Program(COMMAND, "relay", *route, *options, "--listen", 0, "--metrics", 0)


@pytest.mark.parametrize("any_store", ["sqlite", "postgres", "mysql"], indirect=True)
def test_the_relay_forwards_once_and_finishes_its_work_on_ctrl_c(any_store):
    may_answer, sent, namespace = threading.Event(), delivery(ref="P-1"), uuid.uuid4().hex
    with sink(lambda *_: may_answer.wait(60) and 200) as app:
        with relay(any_store, app.url, namespace) as server:
            port = listening_port(server)
            assert [post(port, "/", sent)[1] for _ in range(2)] == ["queued", "duplicate"]
            assert request(port, "POST", "/", sent.body + b" ", sent.headers)[0] == 401
            server.wait_for(lambda: app.requests, "the event to be forwarded")
            server.press_ctrl_c()
            server.wait_for(lambda: not is_listening(port), "it to stop listening")
            may_answer.set()
            assert SECRET not in server.finish()
        assert [it["ref"] for it in forwarded(app)] == ["P-1"]
    left = counts(any_store, namespace)
    assert left["waiting"] + left["held"] + left["dead"] == 0


def test_a_relay_with_a_notepad_file_forwards_what_a_killed_one_took(folder):
    (folder / "segredo.txt").write_text(f"{SECRET}\n", "utf-8-sig", newline="\r\n")
    settings = """
        store = '{folder}\\relé.db'
        listen = "0"
        metrics = "0"
        timeout = 2
        [[route]]
        path = "/loja"
        provider = "emissornfe"
        environment = "homologation"
        secret_file = '{folder}\\segredo.txt'
        forward = "{url}"
        forward_secret_env = "FISCALHOOK_FORWARD_SECRET"
    """

    def configured(url):
        text = settings.format(folder=windows_path(folder), url=url)
        (folder / "relay.toml").write_text(text, "utf-8-sig", newline="\r\n")
        return Program(COMMAND, "relay", "--config", folder / "relay.toml")

    with configured(f"http://127.0.0.1:{free_port()}/") as server:
        assert post(listening_port(server), "/loja", delivery(ref="P-1"))[1] == "queued"
    with sink() as app, configured(app.url) as server:
        server.wait_for(lambda: app.requests, "the event to be forwarded")
    assert [it["ref"] for it in forwarded(app)] == ["P-1"]


def test_serve_delivers_to_listen_and_both_stop_on_ctrl_c(folder):
    common = ["--provider", "emissornfe", "--listen", 0]
    with Program(
        COMMAND, "serve", *common, "--store", folder / "saída.db", "--allow-loopback"
    ) as api:

        def call(path, **body):
            headers = {"Authorization": f"Bearer {TOKEN}"}
            return json.loads(
                request(listening_port(api), "POST", path, json.dumps(body), headers)[1]
            )

        port = free_port()
        secret = call("/webhooks", url=f"http://127.0.0.1:{port}/")["segredo"]
        with Program(COMMAND, "listen", *common[:-1], port, FISCALHOOK_SECRET=secret) as listener:
            listening_port(listener)
            call("/events", evento="nfe.autorizada", dados={"ref": "P-77"})
            listener.wait_for_text("P-77")
            for server in (api, listener):
                server.press_ctrl_c()
                server.finish()

"""A store in a process that forks, and in one that lacks a system call."""

import os
import platform
import sqlite3
import sys
import textwrap

import pytest
from support.processes import Process
from support.servers import new_database, run

import fiscalhook

START = """
import os, sys, threading, time, uuid
import fiscalhook

inbox = fiscalhook.Inbox(sys.argv[1])

def put():
    sent = fiscalhook.testing.delivery("emitza", "nfe.authorized", "s", id=uuid.uuid4().hex)
    assert inbox.put(fiscalhook.Verifier("emitza", "s").verify(*sent)) == "queued"
"""


@pytest.fixture
def store(request, tmp_path):
    if hasattr(request, "param") and request.param != "SQLITE":
        return new_database(os.environ[f"FISCALHOOK_TEST_{request.param}"])
    return tmp_path / "hooks.db"


def script(store, code):
    return [sys.executable, "-c", START + textwrap.dedent(code), store]


def locks_on(store):
    """The kernel's list of locks on the store's files."""
    inodes = [f":{path.stat().st_ino} " for path in store.parent.glob(f"{store.name}*")]
    with open("/proc/locks") as locks:
        return [line for line in locks if any(inode in line for inode in inodes)]


def test_a_process_killed_in_a_write_holds_no_lock_through_its_idle_child(store):
    code = """
        put(), inbox.counts()
        if os.fork() == 0:
            print("forked", flush=True)
            time.sleep(60)
            os._exit(0)
        while not os.path.exists(sys.argv[1] + ".go"):
            time.sleep(0.01)
        while True:
            try:
                put()
            except fiscalhook.StoreError:
                pass
    """
    with Process(script(store, code)) as parent:
        parent.wait_for(lambda: "forked" in parent.output, "the fork")
        # With SQLite's own lock taken, the put waits inside fiscalhook's.
        blocker = sqlite3.connect(store)
        blocker.execute("BEGIN IMMEDIATE")
        store.with_suffix(".db.go").touch()
        parent.wait_for(lambda: any("FLOCK" in it for it in locks_on(store)), "the write")
        with parent.killed_alone():
            blocker.close()
            assert locks_on(store) == []
            run(*script(store, "put()"))
    assert fiscalhook.Inbox(store).counts()["waiting"] == 2


@pytest.mark.parametrize("store", ["SQLITE", "MYSQL"], indirect=True)
def test_a_fork_while_other_threads_are_in_the_store_leaves_both_sides_working(store):
    code = """
        from concurrent.futures import ThreadPoolExecutor
        stop = threading.Event()

        def repeat(call):
            times = 0
            while not stop.is_set():
                call()
                times += 1
            return times

        with ThreadPoolExecutor() as pool:
            calls = put, put, put, inbox.list, lambda: fiscalhook.Inbox(sys.argv[1]).counts()
            threads = [pool.submit(repeat, call) for call in calls]
            try:
                for _ in range(20):
                    if (child := os.fork()) == 0:
                        try:
                            put(), inbox.counts()
                            os._exit(0)
                        finally:
                            os._exit(1)
                    assert os.waitpid(child, 0)[1] == 0
            finally:
                stop.set()
        print(20 + sum([thread.result() for thread in threads][:3]))
    """
    stored = int(run(*script(store, code), timeout=120))
    assert fiscalhook.Inbox(store).counts()["waiting"] == stored


def test_the_store_works_where_statx_is_missing(store):
    number = {"x86_64": 332, "aarch64": 291}[platform.machine()]
    code = f"""
        import ctypes, errno, struct
        libc = ctypes.CDLL(None, use_errno=True)
        # A seccomp filter on this process: load the call's number, and fail it if it is statx.
        rules = [(0x20, 0, 0, 0), (0x15, 0, 1, {number}), (6, 0, 0, 0x50000 | errno.ENOSYS)]
        rules = b"".join(struct.pack("HBBI", *rule) for rule in [*rules, (6, 0, 0, 0x7FFF0000)])
        rules = ctypes.create_string_buffer(rules)
        assert libc.prctl(38, 1, 0, 0, 0) == 0
        assert libc.prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(rules))) == 0
        assert (libc.syscall({number}, 0, 0, 0, 0, 0), ctypes.get_errno()) == (-1, errno.ENOSYS)
        put(), put()
    """
    run(*script(store, code))
    assert fiscalhook.Inbox(store).counts()["waiting"] == 2

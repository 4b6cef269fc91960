"""`serve` beside endpoints that fail and a store that is down or wrong."""

import os
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from support.command import BINARY, TOKEN, Platform, fiscalhook
from support.deliveries import request
from support.processes import Process, free_port, is_listening, wait_until
from support.servers import PASSWORD, Postgres, make_certificate, new_database, sql
from support.sinks import sink

WAITING = "waiting for the database"


def waiting_for(store, port=0):
    command = [BINARY, "serve", "--provider=emissornfe", f"--store={store}", f"--listen={port}"]
    server = Process(command, {"FISCALHOOK_TOKEN": TOKEN})
    server.wait_for(lambda: WAITING in server.output, "it to say that it waits")
    return server


def test_a_database_that_is_down_at_the_start_is_waited_for_and_a_wrong_one_is_not(tmp_path):
    port = free_port()
    with Postgres("--ssl=on") as postgres:
        postgres.stop()
        with waiting_for(postgres.url, port) as server:
            assert not is_listening(port)
            postgres.start()
            server.wait_for_port(port)
            assert request(port, "GET", "/health")[0] == 200
            assert (server.output.count(WAITING), PASSWORD in server.output) == (1, False)

        make_certificate(tmp_path)
        for store, cause in [
            (postgres.url.replace(PASSWORD, "mistyped"), "password authentication failed"),
            (postgres.url.replace(f":{PASSWORD}", ""), "password"),
            (postgres.url + "_missing", "does not exist"),
            (f"{postgres.url}?sslmode=verify-ca&sslrootcert={tmp_path}/ca.crt", "certificate"),
            (f"{postgres.url}?sslmode=sometimes", "sslmode"),
            (tmp_path / "missing/outbox.db", "cannot open"),
        ]:
            done = fiscalhook("serve", "--provider=emitza", "--listen=0", "--store", store)
            assert done.returncode != 0
            assert cause in done.stderr
            assert not any(text in done.stderr for text in (WAITING, PASSWORD, "mistyped"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_wait_for_the_database(number):
    with waiting_for(f"postgres://user:{PASSWORD}@127.0.0.1:{free_port()}/outbox") as server:
        server.signal(number)
        assert server.popen.wait(30) == 0


def test_health_fails_while_the_store_answers_but_takes_none_of_the_dispatchers_work():
    database = new_database(os.environ["FISCALHOOK_TEST_POSTGRES"])
    with sink() as server, Platform(database, "--allow-loopback") as platform:
        webhook = platform.register(server.url)
        sql(database, "ALTER TABLE fiscalhook_deliveries ADD CONSTRAINT idle CHECK (token = 0)")
        platform.publish()
        wait_until(lambda: platform.call("GET", "/health")[0] == 503, "health to fail")
        assert f'"{webhook["id"]}" are waiting' in platform.output
        sql(database, "ALTER TABLE fiscalhook_deliveries DROP CONSTRAINT idle")
        platform.wait_for_total(webhook, "entregue", 1)
        wait_until(lambda: platform.call("GET", "/health")[0] == 200, "health to return")


def test_each_failed_attempt_is_logged_without_a_secret_or_the_url(tmp_path):
    options = ["--allow-loopback", "--time-scale", 1e6]
    with (
        sink(lambda *_: (500, b"private answer")) as server,
        Platform(tmp_path / "outbox.db", *options) as platform,
    ):
        account = {"X_Account": 'a"\u202eb'.encode()}
        webhooks = [
            platform.call("POST", "/webhooks", {"url": f"{url}/private?t=private"}, **account)[1]
            for url in (server.url, f"http://127.0.0.1:{free_port()}")
        ]
        event = {"id": "evt-1", "evento": "nfe.autorizada", "dados": {"ref": "private"}}
        platform.call("POST", "/events", event, **account)
        wait_until(lambda: platform.output.count("was the last") == 2, "the last attempts")
        log = platform.output
    for webhook, error in zip(webhooks, ["HTTP 500", "Connection refused"], strict=True):
        name = rf'(account "a\"\u{{202e}}b", endpoint "{webhook["id"]}", event "evt-1")'
        numbers = re.findall(rf'{re.escape(name)}: attempt (\d) failed, .*: "{error}', log)
        assert numbers == list("123456789")
    assert "private" not in log
    assert "whsec_" not in log


def test_test_calls_that_hang_hold_up_no_other_account(tmp_path):
    released = threading.Event()
    with (
        ThreadPoolExecutor(600) as callers,
        sink(lambda *_: released.wait(60) and 200) as hanging,
        sink() as healthy,
        Platform(tmp_path / "outbox.db", "--allow-loopback") as platform,
    ):
        own = platform.register(healthy.url)
        noisy = platform.call("POST", "/webhooks", {"url": hanging.url}, X_Account="noisy")[1]
        path = f"/webhooks/{noisy['id']}"
        calls = [
            callers.submit(platform.call, "POST", f"{path}/teste", X_Account="noisy")
            for _ in range(600)
        ]
        wait_until(lambda: len(hanging.requests) >= 4, "the first test calls")

        platform.publish()
        platform.wait_for_total(own, "entregue", 1)
        assert platform.call("POST", f"/webhooks/{own['id']}/teste")[1]["status"] == "entregue"
        assert platform.call("PATCH", path, {"ativo": False}, X_Account="noisy")[0] == 200

        # Those four are still unanswered when the first call ends.
        status, problem = next(as_completed(calls)).result()
        assert (status, problem["codigo"], len(hanging.requests)) == (429, "muitas_chamadas", 4)
        released.set()
        assert {call.result()[0] for call in calls} == {200, 429}

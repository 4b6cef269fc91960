"""`serve` beside endpoints that fail and a store that is down or wrong."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

from support.command import Platform
from support.processes import wait_until
from support.sinks import sink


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

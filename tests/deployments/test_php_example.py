"""The PHP example's set-up with MySQL and cron."""

import json
import os
import signal

from support.deliveries import ACCESS_KEY, SECRET, delivery, focusnfe_delivery, post, request
from support.examples import INSTALLED, PHP, command
from support.processes import Process, free_port
from support.servers import new_database, sql


def test_the_site_queues_events_and_the_cron_job_handles_them():
    port, url = free_port(), new_database(os.environ["FISCALHOOK_TEST_MYSQL"])
    env = {"MYSQL_URL": url, "WEBHOOK_SECRET": SECRET, "NFE_ENVIRONMENT": "homologation"}
    cron = [*PHP, INSTALLED / "php/bin/work.php"]

    def order(ref):
        return json.loads(request(port, "GET", f"/orders/{ref}")[1])

    def statuses():
        return [order(ref).get("status") for ref in ("p-1", "P-1", "p-2")]

    with Process(command("php", port), env, cwd=INSTALLED / "php") as site:
        site.wait_for_port(port)
        sent = [delivery(kind, "p-1") for kind in ("rejected", "authorized", "cancelled")]
        for each in (*sent, delivery("authorized", "P-1")):
            assert post(port, "/hooks/emissornfe", each) == (200, "queued")
        assert post(port, "/hooks/emissornfe", sent[1]) == (200, "duplicate")
        assert post(port, "/hooks/focusnfe", focusnfe_delivery("rejected", "p-2"))[1] == "queued"
        assert statuses() == [None] * 3

        with Process(cron, env) as worker:
            expected = ["cancelled", "authorized", "rejected"]
            worker.wait_for(lambda: statuses() == expected, "the orders")
            worker.signal(signal.SIGTERM)
            assert worker.popen.wait(60) == 0
            assert worker.output.endswith("5 handled, 0 failed, 0 dead\n")
        assert order("p-1")["accessKey"] == ACCESS_KEY
    assert sorted(sql(url, "SELECT ref FROM emails_to_send").split()) == ["P-1", "p-1"]

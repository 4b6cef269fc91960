"""Races the worker against procrastinate.

Takes the path of the sample, and the URLs of two empty databases on one PostgreSQL server.
"""

import asyncio
import json
import secrets
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import procrastinate
import psycopg
from shrink import shrunk

import fiscalhook

SECRET = "whsec_only_for_tests"
ROUNDS = 5
SLOTS = 16
CALLERS = 64
SAMPLE = Path(sys.argv[1]).read_text()


def bodies(count):
    """Copies of the sample, of the same length, each with an id and a `ref` of its own."""
    for _ in range(shrunk(count)):
        body = SAMPLE.replace("cb71def7-68e6-46", secrets.token_hex(8))
        yield body.replace("PED-1007", secrets.token_urlsafe(6)).encode()


class Fiscalhook:
    def __init__(self, url):
        self.url = url
        self.inbox = fiscalhook.Inbox(url)
        self.verifier = fiscalhook.Verifier("emissornfe", SECRET)

    def prepare(self, body):
        return self.verifier.verify(body, fiscalhook.sign(SECRET, body))

    def store(self, event):
        assert self.inbox.put(event) == "queued"

    def fill(self, events):
        with ThreadPoolExecutor(CALLERS) as callers:
            list(callers.map(self.store, events))

    async def work(self, handle):
        hooks = fiscalhook.Receiver(
            "emissornfe", SECRET, store=self.url, environment="any", deferred=True
        )

        @hooks.on("*")
        async def note(event):
            await handle(event.id)

        summary = await hooks.work_async(concurrency=SLOTS, until_idle=True)
        assert summary.failed + summary.dead == 0

    def is_done(self):
        counts = self.inbox.counts()
        return counts["waiting"] + counts["held"] == 0


class Procrastinate:
    """It stores through its synchronous connector, since `Inbox.put` is synchronous too."""

    def __init__(self, url):
        self.url = url
        self.caller = procrastinate.App(connector=procrastinate.SyncPsycopgConnector(conninfo=url))
        self.caller.open().schema_manager.apply_schema()
        self.app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=url))
        self.handle = None

        @self.app.task(name="note")
        async def note(**payload):
            await self.handle(payload["id"])

    def prepare(self, body):
        return json.loads(body)

    def store(self, payload):
        self.caller.configure_task("note", queueing_lock=payload["id"]).defer(**payload)

    def fill(self, payloads):
        self.caller.configure_task("note").batch_defer(*payloads)

    async def work(self, handle):
        self.handle = handle
        await self.app.run_worker_async(concurrency=SLOTS, wait=False)

    def is_done(self):
        unfinished = "SELECT id FROM procrastinate_jobs WHERE status IN ('todo', 'doing') LIMIT 1"
        return not self.caller.connector.execute_query_all(unfinished)


async def time_work(queue, count, pause):
    """The clock runs from the first handler until the database shows every job as done."""
    ids, start, last_job = [], None, asyncio.Future()

    async def handle(job_id):
        nonlocal start
        start = start or time.perf_counter()
        if pause:
            await asyncio.sleep(pause)
        ids.append(job_id)
        if len(ids) == count:
            last_job.set_result(None)

    working = asyncio.create_task(queue.work(handle))
    await asyncio.wait([last_job, working], return_when=asyncio.FIRST_COMPLETED)
    assert len(ids) == count, working
    deadline = time.perf_counter() + 60
    while not await asyncio.to_thread(queue.is_done):
        assert time.perf_counter() < deadline, "jobs are left unfinished"
    seconds = time.perf_counter() - start
    await working
    assert len(ids) == len(set(ids)) == count
    return seconds / count


async def storing(count, queue):
    jobs = [queue.prepare(body) for body in bodies(count)]
    start = time.perf_counter()
    for job in jobs:
        queue.store(job)
    seconds = time.perf_counter() - start
    await time_work(queue, len(jobs), 0)
    return seconds / len(jobs)


async def draining(count, pause, queue):
    jobs = [queue.prepare(body) for body in bodies(count)]
    queue.fill(jobs)
    # Otherwise a lap's query plans would depend on when autovacuum last came by.
    with psycopg.connect(queue.url, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")
    return await time_work(queue, len(jobs), pause)


async def race(name, queues, lap):
    seconds = {contender: [] for contender in queues}
    for round_ in range(-1, ROUNDS):
        for contender, queue in queues.items():
            took = await lap(queue)
            if round_ >= 0:
                seconds[contender].append(took)
    print(json.dumps({"race": f"python {name}", "seconds": seconds}))


async def main(our_url, their_url):
    peer = Procrastinate(their_url)
    queues = {"fiscalhook": Fiscalhook(our_url), "peer": peer}
    async with peer.app.open_async():
        await race("store", queues, partial(storing, 250))
        await race("empty", queues, partial(draining, 1000, 0))
        await race("slow", queues, partial(draining, 30 * SLOTS, 0.05))
    peer.caller.close()


asyncio.run(main(*sys.argv[2:]))

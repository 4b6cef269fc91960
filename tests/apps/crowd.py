"""For each number on standard input, hands that many deliveries to a receiver at once.

It prints each crowd's outcomes, and the seconds that its slowest delivery took.
"""

import asyncio
import json
import logging
import os
import sys
import time
import uuid

import fiscalhook

logging.disable()
hooks = fiscalhook.Receiver("emissornfe", "whsec_x", store=os.environ["STORE"], environment="any")


@hooks.on("*")
async def handle(event):
    await asyncio.sleep(float(os.environ["HANDLER_SECONDS"]))


async def timed(sent):
    started = time.monotonic()
    reply = await hooks.handle_async(*sent)
    return reply.outcome, time.monotonic() - started


async def crowd(size):
    deliveries = [
        fiscalhook.testing.delivery("emissornfe", "nfe.autorizada", "whsec_x", data={"ref": ref})
        for ref in (uuid.uuid4().hex for _ in range(size))
    ]
    outcomes, seconds = zip(*await asyncio.gather(*map(timed, deliveries)), strict=True)
    result = {"size": size, "outcomes": sorted(set(outcomes)), "slowest": max(seconds)}
    print(json.dumps(result), flush=True)


async def main():
    crowds = []
    while line := await asyncio.to_thread(sys.stdin.readline):
        crowds.append(asyncio.create_task(crowd(int(line))))
    await asyncio.gather(*crowds)


asyncio.run(main())

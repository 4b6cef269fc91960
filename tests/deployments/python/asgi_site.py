"""FastAPI with its worker inside. The handler waits for the file that RELEASE names."""

import asyncio
import contextlib
import os

from fastapi import FastAPI
from shop import hooks, run_snippet


@hooks.on("*")
async def handle(event):
    print(f"handling {event.ref}", flush=True)
    while not os.path.exists(os.environ["RELEASE"]):
        await asyncio.sleep(0.01)


@contextlib.asynccontextmanager
async def default_worker(_):
    """Only the signal stops this one."""
    worker = asyncio.create_task(hooks.work_async())
    yield
    await worker


manual = run_snippet(3, asyncio=asyncio, contextlib=contextlib, FastAPI=FastAPI)["app"]
default, no_worker = FastAPI(lifespan=default_worker), FastAPI()
for app in (manual, default, no_worker):
    run_snippet(2, app=app)

"""A loopback TCP proxy that stands in for a distant network, or for a NAT that forgets."""

import asyncio
import contextlib
import threading
from urllib.parse import urlsplit


class Proxy:
    """Use it in a `with`. Its `url` is the given one, by way of the proxy."""

    def __init__(self, url, round_trip=0):
        self._target, self._delay = urlsplit(url), round_trip / 2
        self.accepted = 0
        self._forgotten = 0

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(ready)])
        self._thread.start()
        ready.wait()
        self.url = self._target.geturl().replace(f":{self._target.port}", f":{self.port}")
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def forget(self):
        """The connections made so far stay open, and carry nothing more."""
        self._forgotten = self.accepted

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.port = server.sockets[0].getsockname()[1]
        ready.set()
        await self._stop.wait()
        server.close()

    async def _accept(self, client_reader, client):
        self.accepted += 1
        number = self.accepted
        server_reader, server = await asyncio.open_connection("127.0.0.1", self._target.port)
        with (
            contextlib.closing(client),
            contextlib.closing(server),
            contextlib.suppress(ConnectionError, asyncio.CancelledError),
        ):
            await asyncio.gather(
                self._pump(number, client_reader, server), self._pump(number, server_reader, client)
            )

    async def _pump(self, number, reader, writer):
        while data := await reader.read(65536):
            if number > self._forgotten:
                self._loop.call_later(self._delay, writer.write, data)
        await asyncio.sleep(self._delay)
        if number > self._forgotten:
            writer.close()

"""Stands in for Focus NFe and Asaas: it posts each event until the answer is 200."""

import contextlib
import http.client
import json
import queue
import threading
import time

from support.deliveries import request

TOKEN = "only-for-the-soak"
HEADERS = {"focusnfe": "Authorization", "asaas": "asaas-access-token"}
RETRY_PAUSE = 0.5
RETRY_THREADS = 8


class Poster:
    """Use it in a `with`."""

    def __enter__(self):
        self.refusals, self._retries = [], queue.Queue()
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._retry) for _ in range(RETRY_THREADS)]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()

    @property
    def is_idle(self):
        return not self._retries.unfinished_tasks

    def post(self, port, provider, body):
        headers, status = {HEADERS[provider]: TOKEN, "Content-Type": "application/json"}, 503
        with contextlib.suppress(OSError, http.client.HTTPException):
            status, reply = request(port, "POST", f"/{provider}", json.dumps(body), headers)
        if status >= 500:
            self._retries.put((time.monotonic() + RETRY_PAUSE, port, provider, body))
        elif status != 200:
            self.refusals.append(f"{provider}: {status} {reply}")

    def _retry(self):
        while not self._stop.is_set():
            with contextlib.suppress(queue.Empty):
                due, *delivery = self._retries.get(timeout=RETRY_PAUSE)
                time.sleep(max(0, due - time.monotonic()))
                self.post(*delivery)
                self._retries.task_done()

"""A loopback imitation of EmissorNFe's delivery history, whose faults a test writes."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler

from .sinks import Server

# As an answer, it closes the connection without one.
HANG_UP = object()


class History:
    """`fault(api, method, path)` may give a status, or a status, a body and headers."""

    def __init__(self, fault):
        self.fault = fault
        self.rows, self.requests, self.resent = [], [], []
        self.newest_first = True

    def add(self, event, status="falhou", **fields):
        number = max((row["id"] for row in self.rows), default=0) + 1
        row = {"id": number, "evento": "nfe.autorizada", "evento_id": event, "status": status}
        self.rows.append({**row, "criado_em": "2025-10-04T15:50:12+00:00", **fields})

    def calls(self, method):
        return [path for each, path, _ in self.requests if each == method]

    def answer(self, method, path):
        """What the API says when nothing is wrong."""
        if method == "POST":
            number = int(re.search(r"/entregas/(\d+)/reenviar$", path)[1])
            [event] = (row["evento_id"] for row in self.rows if row["id"] == number)
            self.add(event, "pendente")
            self.resent.append(event)
            return 201, self.rows[-1], {}
        if "/entregas?" not in path:
            return 200, {"ativo": True}, {}
        page, rows = int(path.rpartition("=")[2]), self.rows[:: -1 if self.newest_first else 1]
        meta = {"current_page": page, "last_page": max(-(-len(rows) // 25), 1), "total": len(rows)}
        return 200, {"data": rows[page * 25 - 25 : page * 25], "meta": meta}, {}


@contextlib.contextmanager
def history_api(*lost, fault=lambda api, method, path: None, tls=None, port=0):
    """Starts with one failed delivery of each event in `lost`. Has `url`, `port` and `server`."""
    api = History(fault)
    for event in lost:
        api.add(event)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            # `self.path` has its leading slashes merged.
            method, path, _ = self.requestline.split()
            api.requests.append((method, path, self.headers))
            reply = api.fault(api, method, path) or api.answer(method, path)
            if reply is HANG_UP:
                return
            status, body, headers = (
                reply if isinstance(reply, tuple) else (reply, {}, {"Retry-After": "0"})
            )
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines([json.dumps(body).encode()] if isinstance(body, dict) else body)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with Server(("127.0.0.1", port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        api.server, api.port = server, server.server_port
        api.url = f"http://127.0.0.1:{api.port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield api
        finally:
            server.shutdown()

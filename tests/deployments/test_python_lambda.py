"""The manual's function in AWS's own runtime client, behind a stand-in for API Gateway."""

import base64
import contextlib
import json
import queue
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from deployments.python import start
from support.deliveries import delivery, post
from support.deployments import assert_passes_check


def payload(version, is_base64, headers, body):
    event = {"version": version, "isBase64Encoded": is_base64}
    if version == "1.0":
        event["headers"] = dict(headers.items())
        event["multiValueHeaders"] = {name: headers.get_all(name) for name in headers}
        event["body"] = None
    else:
        event["headers"] = {name.lower(): ",".join(headers.get_all(name)) for name in headers}
    if body:
        event["body"] = (base64.b64encode(body) if is_base64 else body).decode()
    return event


@contextlib.contextmanager
def gateway(version, is_base64):
    """One port takes the webhooks, and serves Lambda's runtime API to the function."""
    events, results, one_at_a_time = queue.Queue(), queue.Queue(), threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if event := events.get():
                headers = {"Lambda-Runtime-Aws-Request-Id": "1", "Content-Type": "application/json"}
                self.reply(200, headers, json.dumps(event))

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            if self.path.startswith("/2018-06-01/runtime/"):
                results.put(json.loads(body))
                return self.reply(202, {}, "")
            with one_at_a_time:
                events.put(payload(version, is_base64, self.headers, body))
                result = results.get(timeout=30)
            self.reply(result["statusCode"], result["headers"], result["body"])

        def reply(self, status, headers, body):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_port
        finally:
            events.put(None)
            server.shutdown()


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("is_base64", [False, True])
def test_the_function_passes_check_and_names_a_missing_body(version, is_base64, tmp_path):
    command = [sys.executable, "-u", "-m", "awslambdaric", "lambda_function.lambda_handler"]
    with (
        gateway(version, is_base64) as port,
        start(
            command, tmp_path / "hooks.db", AWS_LAMBDA_RUNTIME_API=f"127.0.0.1:{port}"
        ) as runtime,
    ):
        assert post(port, "/hooks", replace(delivery(), body=b""))[0] == 401
        assert "the body is missing" in runtime.output
        assert_passes_check(f"http://127.0.0.1:{port}/hooks")

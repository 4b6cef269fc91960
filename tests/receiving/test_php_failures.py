"""The manual's PHP script, with no php.ini, never acknowledges an event that it lost."""

import http.client
import json
import os
import shutil
import subprocess

import pytest
from support import ROOT
from support.deliveries import SECRET, focusnfe_delivery, request
from support.manual import code, production_delivery
from support.probes import fpm_command
from support.processes import Process, free_port
from support.servers import program, run

SCRIPT = code("docs/php.md", "php")
LOAD, MAKE, RESPOND = "require __DIR__", "$hooks = new", "$hooks->respond();"
EXTENSION = ["-d", f"extension={ROOT}/dist/fiscalhook.so"]
CUT = "cut short"

BLANK_LINE = "require __DIR__ . '/../blank.php';"
FLUSH = "echo 'x'; ob_flush(); flush();"
THROWING_HANDLER = "$hooks->on('*', fn () => throw new Exception('no'));"
CRASHES = {
    "exception": "throw new Exception('no');",
    "parse error": "require __DIR__ . '/../broken.php';",
    "missing file": "require 'absent.php';",
    "memory": "ini_set('memory_limit', '8M'); for ($all = [];;) $all[] = str_repeat('x', 999);",
    "recursion": "ini_set('memory_limit', '8M'); ($f = function () use (&$f) { $f(); })();",
    "after a warning": "echo $undefined; undefined();",
    "after much output": "echo str_repeat('x', 100000); undefined();",
    "in its own buffer": "ob_start(); echo 'x'; undefined();",
}


class Server:
    """`php -S` or FPM, serving a script that a test may replace between requests."""

    def __init__(self, kind, directory, *, extension=EXTENSION, secret=SECRET):
        self.kind, self.port, self.script = kind, free_port(), directory / "public/index.php"
        shutil.copytree(ROOT / "dist/php", directory / "vendor")
        (directory / "blank.php").write_text("<?php ?>\n\n")
        (directory / "broken.php").write_text("<?php function (")
        self.script.parent.mkdir()
        self.write()
        command = {
            "built-in": lambda: ["php", "-S", f"127.0.0.1:{self.port}", "-t", self.script.parent],
            "fpm": lambda: fpm_command(directory, self.port, workers=1),
        }[kind]()
        env = {"WEBHOOK_SECRET": secret} if secret else {}
        self.process = Process([*command, "-n", *extension], env)
        self.process.wait_for_port(self.port)

    def write(self, *insertions):
        """The manual's script, with each (place, code) put in ahead of that place."""
        script = SCRIPT
        for place, inserted in insertions:
            assert place in script
            script = script.replace(place, f"{inserted}\n{place}")
        self.script.write_text(script)

    def status(self, body, headers, method="POST"):
        if self.kind == "built-in":
            try:
                return request(self.port, method, "/", body, headers)[0]
            except (ConnectionError, http.client.IncompleteRead):
                return CUT
        env = {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in headers.items()}
        env |= {"REQUEST_METHOD": method, "SCRIPT_FILENAME": self.script}
        env |= {"CONTENT_TYPE": "application/json", "CONTENT_LENGTH": str(len(body))}
        command = [program("cgi-fcgi"), "-bind", "-connect", f"127.0.0.1:{self.port}"]
        done = subprocess.run(command, env=env, input=body, capture_output=True, timeout=60)
        if done.returncode or not done.stdout:
            return CUT
        return int(done.stdout.split()[1]) if done.stdout.startswith(b"Status:") else 200

    def deliver(self, sent=None):
        sent = sent or production_delivery()
        return self.status(sent.body, sent.headers)


@pytest.fixture(params=["built-in", "fpm"])
def start(request, tmp_path):
    def start(**options):
        server = Server(request.param, tmp_path, **options)
        request.addfinalizer(server.process.__exit__)
        return server

    return start


@pytest.fixture
def server(start):
    return start()


@pytest.mark.parametrize("missing", [{"secret": None}, {"extension": []}], ids=str)
def test_a_missing_secret_or_extension_is_a_500(start, missing):
    server = start(**missing)
    assert [server.deliver(), server.status(b"", {}, "GET")] == [500, 500]
    server.write((MAKE, BLANK_LINE))
    assert server.deliver() == 500


@pytest.mark.parametrize("place", [MAKE, RESPOND])
def test_a_crash_after_the_library_is_loaded_is_a_failure(server, place):
    for name, crash in CRASHES.items():
        server.write((place, crash))
        # Out of memory, PHP drops all buffers and prints its error, with the status that it has.
        too_late = place == MAKE and "memory_limit" in crash
        assert server.deliver() == (CUT if too_late else 500), name


def test_the_time_limit_is_a_500(server):
    server.write((MAKE, "set_time_limit(1); for (;;);"))
    assert server.deliver() == 500


def test_ending_without_a_reply_is_a_500(server):
    for ending in (
        "exit;",
        "die('no database');",
        f"{FLUSH} exit;",
        "set_exception_handler(fn () => print('sorry')); undefined();",
    ):
        server.write((RESPOND, ending))
        assert server.deliver() == 500, ending


def test_a_blank_line_does_not_fix_the_status(server, tmp_path):
    server.write((MAKE, BLANK_LINE), (RESPOND, THROWING_HANDLER))
    assert server.deliver() == 500
    server.write((MAKE, BLANK_LINE))
    assert server.deliver() == 200
    server.script.write_text(
        server.script.read_text().replace(
            "__DIR__ . '/../hooks.db'", f"'redis://127.0.0.1:{free_port()}'"
        )
    )
    assert server.deliver() == 503


@pytest.mark.parametrize("output", [(LOAD, BLANK_LINE), (MAKE, FLUSH)], ids=str)
def test_a_failure_after_the_status_was_sent_cuts_the_reply_short(server, output):
    sent = production_delivery()
    for failure in (THROWING_HANDLER, "$hooks->on('*', fn () => exit);", "exit;", "undefined();"):
        server.write(output, (RESPOND, failure))
        assert server.deliver(sent) == CUT, failure
    server.write(output)
    assert server.deliver(sent) == 200


ADAPTERS = {
    "handle": """
        $reply = $hooks->handle(file_get_contents('php://input'), $_SERVER);
        http_response_code($reply->status);""",
    "symfony": """
        require '/usr/share/php/Symfony/Component/HttpFoundation/autoload.php';
        $hooks->symfony(Symfony\\Component\\HttpFoundation\\Request::createFromGlobals())->send();""",
    "psr7": """
        require '/usr/share/php/Nyholm/Psr7/autoload.php';
        $body = fopen('php://input', 'r');
        $request = new Nyholm\\Psr7\\ServerRequest('POST', '/', getallheaders(), $body);
        $response = $hooks->psr7($request, new Nyholm\\Psr7\\Response());
        http_response_code($response->getStatusCode());""",
}


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_the_other_adapters_fail_in_the_same_way(server, adapter):
    answer = (RESPOND, f"{ADAPTERS[adapter]} exit;")
    for place, expected in ((MAKE, 500), (LOAD, CUT)):
        server.write((place, BLANK_LINE), (RESPOND, THROWING_HANDLER), answer)
        assert server.deliver() == expected
        server.write((place, BLANK_LINE), answer)
        assert server.deliver() == 200


def test_an_ordinary_page_keeps_its_status(server):
    requests = [
        (b"", {}, "GET"),
        (b"name=x", {}),
        (b"{}", {"Stripe-Signature": "t=1,v1=00"}),
        (b"{}", {"X-Webhook-Signature": "sha256=another-service"}),
    ]
    for place in (MAKE, RESPOND):
        for page, status in (("echo 'hello';", 200), ("http_response_code(404);", 404)):
            server.write((place, f"{page} exit;"))
            assert [server.status(*sent) for sent in requests] == [status] * len(requests)
    server.write((RESPOND, "http_response_code(200 + ob_get_level()); exit;"))
    assert server.status(b"name=x", {}) == 200


def test_a_page_that_takes_the_delivery_itself_keeps_its_status(server):
    for insertion in ((MAKE, "exit;"), (RESPOND, "http_response_code(200); exit('stored');")):
        server.write(insertion)
        assert server.deliver() == 200


@pytest.mark.parametrize("header", ["Authorization", "X-Chave"])
def test_a_delivery_with_a_token_fails_in_the_same_ways(server, header):
    def status(token, *insertions):
        server.write(*insertions)
        script = server.script.read_text().replace("'emissornfe'", "'focusnfe'")
        server.script.write_text(script.replace("store:", f"header: '{header}', store:"))
        return server.status(focusnfe_delivery("rejected", "PED-7").body, {header: token})

    # Before there is a Receiver, only a header with a usual name is noticed.
    is_watched = header == "Authorization"
    assert status(SECRET, (MAKE, BLANK_LINE), (RESPOND, THROWING_HANDLER)) == (
        500 if is_watched else CUT
    )
    assert not is_watched or status(SECRET, (MAKE, CRASHES["exception"])) == 500
    assert [status(SECRET, (RESPOND, it)) for it in ("exit;", CRASHES["exception"], "")] == [
        500,
        500,
        200,
    ]
    assert status("Bearer of-an-ordinary-page", (RESPOND, "exit('hello');")) == 200


def test_composers_autoloader_watches_too(server, tmp_path):
    shutil.rmtree(tmp_path / "vendor")
    (tmp_path / "bindings").symlink_to(ROOT / "bindings")
    autoload = json.loads((ROOT / "composer.json").read_text())["autoload"]
    (tmp_path / "composer.json").write_text(json.dumps({"autoload": autoload}))
    env = {**os.environ, "COMPOSER_HOME": str(tmp_path), "COMPOSER_ALLOW_SUPERUSER": "1"}
    run("composer", "dump-autoload", cwd=tmp_path, env=env)
    assert server.deliver() == 200
    server.write((MAKE, CRASHES["parse error"]))
    assert server.deliver() == 500

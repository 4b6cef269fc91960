"""The routes of docs/php-frameworks.md, each in its real framework and on MariaDB."""

import contextlib
import gzip
import json
import os
import re
import shutil
import signal
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from support import ROOT
from support.command import fiscalhook
from support.deliveries import SECRET, delivery, post, request
from support.deployments import assert_passes_check
from support.examples import PHP
from support.processes import Process, free_port, wait_until
from support.servers import new_database, run, sql

APPS = Path(__file__).parent / "php"
ROUTES = {"laravel": "/hooks/nfe", "symfony": "/hooks/nfe", "wordpress": "/wp-json/shop/v1/nfe"}
JOBS = """CREATE TABLE jobs (id SERIAL, queue TEXT, payload LONGTEXT, attempts INT,
    reserved_at INT, available_at INT, created_at INT)"""


def snippet(text):
    page = (ROOT / "docs/php-frameworks.md").read_text()
    return next(it for it in re.findall(r"^```\w+\n(.*?)^```$", page, re.M | re.S) if text in it)


@dataclass
class App:
    name: str
    root: Path
    env: dict
    server: Process = None

    def php(self, *arguments):
        return Process([*PHP, *arguments], self.env, cwd=self.root)

    def run(self, *arguments):
        with self.php(*arguments) as process:
            assert process.popen.wait(60) == 0, process.output

    def sql(self, statement):
        return sql(self.env["DATABASE_URL"], statement)

    def post(self, sent):
        return post(self.env["PORT"], ROUTES[self.name], sent)

    def url(self, path=None):
        return f"http://127.0.0.1:{self.env['PORT']}{path or ROUTES[self.name]}"

    def invoices(self, ref):
        if self.name == "laravel":
            self.run("artisan.php", "queue:work", "--stop-when-empty", "--sleep=0")
        return int(self.sql(f"SELECT count(*) FROM invoices WHERE ref = '{ref}'"))


def fill_in(root, edit):
    for file in filter(Path.is_file, root.rglob("*")):
        marker = r"(?://|#) manual: (.*)"
        file.write_text(re.sub(marker, lambda it: edit(snippet(it[1])), file.read_text()))


def install_wordpress(app, edit):
    shutil.copytree(ROOT / "build/wordpress", app.root, symlinks=True, dirs_exist_ok=True)
    plugin = app.root / "wp-content/plugins/nfe"
    shutil.copytree(ROOT / "dist/php", plugin / "vendor")
    (plugin / "nfe.php").write_text(edit(snippet("Plugin Name")))
    app.run("install.php")


def install_framework(app):
    shutil.copytree(ROOT / "dist/php", app.root / "vendor")
    schema = "require 'vendor/autoload.php'; echo Fiscalhook\\firstTimeSchema('mysql');"
    app.sql(run(*PHP, "-r", schema, cwd=app.root))
    if app.name == "laravel":
        app.sql(JOBS)
        for directory in ("bootstrap/cache", "storage"):
            (app.root / directory).mkdir(parents=True)


@contextlib.contextmanager
def deployed(name, root, edit=lambda snippet: snippet):
    env = {
        "DATABASE_URL": new_database(os.environ["FISCALHOOK_TEST_MYSQL"]),
        "WEBHOOK_SECRET": SECRET,
        "NFE_ENVIRONMENT": "homologation",
        "PORT": free_port(),
    }
    app = App(name, root, env)
    shutil.copytree(APPS / name, root, dirs_exist_ok=True)
    fill_in(root, edit)
    app.sql("CREATE TABLE invoices (ref VARCHAR(100))")
    if name == "wordpress":
        install_wordpress(app, edit)
    else:
        install_framework(app)
    public = "." if name == "wordpress" else "public"
    server = ["-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{env['PORT']}", "-t", public]
    with app.php(*server) as app.server:
        app.server.wait_for_port(env["PORT"])
        yield app


@pytest.fixture(scope="module")
def apps(tmp_path_factory):
    with contextlib.ExitStack() as running:
        yield {
            name: running.enter_context(deployed(name, tmp_path_factory.mktemp(name)))
            for name in ROUTES
        }


@pytest.fixture(params=ROUTES)
def app(request, apps):
    return apps[request.param]


def test_the_route_passes_check(app):
    assert_passes_check(app.url())


def test_an_event_has_its_effect_once_though_the_store_forgets_it(app):
    sent = delivery()
    assert [app.post(sent), app.post(sent)] == [(200, "handled"), (200, "duplicate")]
    app.sql("DELETE FROM fiscalhook_events")
    assert app.post(sent) == (200, "handled")
    assert app.invoices(sent.id) == 1


def test_a_failed_write_is_a_500_and_its_retry_has_the_effect(app):
    sent, table = delivery(), "jobs" if app.name == "laravel" else "invoices"
    app.sql(f"RENAME TABLE {table} TO away")
    failed = app.post(sent)
    app.sql(f"RENAME TABLE away TO {table}")
    assert [failed, app.post(sent)] == [(500, "handler_failed"), (200, "handled")]
    assert app.invoices(sent.id) == 1
    assert re.search(f"a handler failed on .*{sent.id}", app.server.output)


@pytest.mark.parametrize(
    ("mangle", "content_type", "cause"),
    [
        (lambda body: b"", "application/json", "the body is missing"),
        (gzip.compress, "application/octet-stream", "the body was compressed"),
        (bytes, "multipart/form-data; boundary=x", "the body (is missing|must be)"),
    ],
    ids=["absent", "compressed", "multipart"],
)
def test_a_lost_body_is_not_blamed_on_the_secret(app, mangle, content_type, cause):
    sent, logged = delivery(), len(app.server.output)
    headers = {**sent.headers, "Content-Type": content_type}
    assert app.post(replace(sent, body=mangle(sent.body), headers=headers))[0] in (401, 500)
    assert re.search(cause, app.server.output[logged:])
    assert "secret" not in app.server.output[logged:]


def test_check_names_laravels_csrf_refusal(apps):
    url = apps["laravel"].url("/hooks/behind-csrf")
    genuine = json.loads(fiscalhook("check", url, "--provider=emissornfe", "--json").stdout)
    assert genuine["checks"][0]["observed"] == "419"
    assert "CSRF" in genuine["checks"][0]["fix"]


def test_wordpress_has_plain_permalinks_and_its_own_refusal(apps):
    port, sent = apps["wordpress"].env["PORT"], delivery()
    assert post(port, "/?rest_route=/shop/v1/nfe", sent) == (200, "handled")
    status, body = request(
        port, "POST", ROUTES["wordpress"], gzip.compress(sent.body), sent.headers
    )
    assert (status, json.loads(body)["code"]) == (400, "rest_invalid_json")


def test_a_value_that_wpdb_refuses_quietly_fails_the_delivery(apps):
    assert apps["wordpress"].post(delivery(ref="x" * 101)) == (500, "handler_failed")


def test_a_wordpress_handler_that_sends_its_own_200_fails_the_delivery(tmp_path):
    def edit(code):
        return code.replace("shop_mark_invoiced(...)", "fn () => wp_send_json_success(null, 200)")

    with deployed("wordpress", tmp_path, edit) as app:
        sent = delivery()
        assert request(app.env["PORT"], "POST", ROUTES[app.name], sent.body, sent.headers)[0] == 500


def deferred(code):
    code = code.replace("logger: logger(),", "logger: logger(), deferred: true,")
    return re.sub(r"( +)\$logger:", r"\1$deferred: true\n\g<0>", code)


@pytest.mark.parametrize(("name", "console"), [("laravel", "artisan"), ("symfony", "console")])
def test_the_workers_command(name, console, tmp_path):
    with deployed(name, tmp_path, deferred) as app:
        assert app.post(delivery(ref="a")) == (200, "queued")
        with app.php(f"{console}.php", "nfe:work") as worker:
            worker.wait_for(lambda: app.invoices("a") == 1, "the invoice")
            if name == "symfony":
                # This handler signals itself, and Symfony's own signal handler exits.
                app.post(delivery(ref="stop"))
                wait_until(lambda: app.invoices("stop") == 1, "the event in hand to finish")
            else:
                worker.signal(signal.SIGTERM)
            assert worker.popen.wait(60) == 0
            assert "the worker got SIGTERM" in worker.output

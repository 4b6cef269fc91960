"""`recover` against `serve`, and against a mock of the API for what `serve` never does."""

import itertools
import json
import ssl
import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest
from support.command import BINARY, TOKEN, Platform, fiscalhook
from support.history_api import HANG_UP, history_api
from support.processes import Process, free_port
from support.servers import make_certificate
from support.sinks import sink

VARIABLE = "FISCALHOOK_API_AUTHORIZATION"


@pytest.fixture(autouse=True)
def credential(monkeypatch):
    monkeypatch.setenv(VARIABLE, f"Bearer {TOKEN}")


def recover(url, *options, webhook="w-1", provider="emissornfe"):
    arguments = ["--provider", provider, "--api", url, "--webhook", webhook, *options]
    done = fiscalhook("recover", *arguments)
    assert TOKEN not in done.stdout + done.stderr
    return done


def ending(done):
    """The exit status and the last line."""
    return done.returncode, done.stdout.splitlines()[-1]


def events(count):
    return [f"e-{number}" for number in range(count)]


def at_first(method, *replies):
    """A fault that gives these replies to the first requests of a method."""
    left = iter(replies)
    return lambda api, asked, path: next(left, None) if asked == method else None


def test_after_an_outage_each_lost_event_arrives_once_and_a_second_run_does_nothing(tmp_path):
    status = 503
    options = ["--allow-loopback", "--time-scale", 1e9]
    with sink(lambda *_: status) as receiver, Platform(tmp_path / "o.db", *options) as platform:
        webhook = platform.register(receiver.url)
        path = f"/webhooks/{webhook['id']}"
        lost = [platform.publish() for _ in range(30)]
        platform.call("POST", f"{path}/teste")
        platform.wait_for_total(webhook, "falhou", 31)
        # The oldest is resent by hand, and fails again.
        platform.call("POST", f"{path}/entregas/1/reenviar")
        platform.wait_for_total(webhook, "falhou", 32)
        status = 200
        platform.call("POST", f"{path}/entregas/2/reenviar")
        del lost[1]
        platform.publish()
        platform.wait_for_total(webhook, "entregue", 2)
        receiver.requests.clear()

        def run(*options):
            return recover(f"http://127.0.0.1:{platform.port}", *options, webhook=webhook["id"])

        rehearsal = run("--dry-run")
        assert ending(rehearsal) == (0, "would resend 29, skipped 2, failed 0")
        assert [line.split()[-1] for line in rehearsal.stdout.splitlines()[:-1]] == lost
        assert platform.history(webhook)["meta"]["total"] == 34

        first = run()
        assert ending(first) == (0, "resent 29, skipped 2, failed 0")
        assert "deliveries read: 34, events lost: 29" in first.stderr
        assert "paused" not in first.stderr
        assert ending(run()) == (0, "resent 0, skipped 31, failed 0")

        platform.wait_for_total(webhook, "entregue", 31)
        rows = platform.history(webhook)["data"] + platform.history(webhook, "page=2")["data"]
        assert [row["evento_id"] for row in reversed(rows[:29])] == lost
        assert sorted(headers["X-Webhook-Id"] for headers, _ in receiver.requests) == sorted(lost)


def test_a_paused_webhook_gets_a_warning_and_its_waiting_resend_is_not_repeated(tmp_path):
    with Platform(tmp_path / "o.db", "--allow-loopback", "--time-scale", 1e9) as platform:
        webhook = platform.register(f"http://127.0.0.1:{free_port()}/")
        event = platform.publish()
        platform.wait_for_total(webhook, "falhou", 1)
        platform.call("PATCH", f"/webhooks/{webhook['id']}", {"ativo": False})
        url = f"http://localhost:{platform.port}/"
        first, second = (recover(url, "--json", webhook=webhook["id"]) for _ in range(2))
    assert "the webhook is paused" in first.stderr
    report = json.loads(first.stdout)
    created_at = report["events"][0].pop("created_at")
    assert abs(datetime.fromisoformat(created_at).timestamp() - time.time()) < 600
    assert report == {
        "resent": 1, "would_resend": 0, "skipped": 0, "failed": 0, "paused": True, "complete": True,
        "events": [{"id": event, "type": "nfe.autorizada", "outcome": "resent", "reason": None}],
    }  # fmt: skip
    [skipped] = json.loads(second.stdout)["events"]
    assert skipped["reason"] == "another delivery is still being tried"


def test_a_wrong_id_or_credential_says_what_to_check(tmp_path, monkeypatch):
    with Platform(tmp_path / "o.db") as platform:
        unknown = recover(f"http://127.0.0.1:{platform.port}")
        monkeypatch.setenv(VARIABLE, TOKEN)
        refused = recover(f"http://127.0.0.1:{platform.port}")
    assert (unknown.returncode, refused.returncode) == (1, 1)
    assert "404" in unknown.stderr
    assert "check --webhook" in unknown.stderr
    assert "401" in refused.stderr
    assert "Bearer <token>" in refused.stderr


@pytest.mark.parametrize("base", ["", "/", "/api/v2", "/api/v2//"])
def test_the_base_url_keeps_its_path(base):
    with history_api("e") as api:
        assert recover(api.url + base, webhook=" w-1\n").returncode == 0
    webhook = f"{base.rstrip('/')}/webhooks/w-1"
    assert api.calls("GET") == [webhook, f"{webhook}/entregas?page=1"]
    assert api.calls("POST") == [f"{webhook}/entregas/1/reenviar"]


@pytest.mark.parametrize("value", [f"Token {TOKEN}\r\n", f"authorization: Token {TOKEN}"])
def test_the_credential_is_sent_without_what_was_pasted_around_it(value, monkeypatch):
    monkeypatch.setenv(VARIABLE, value)
    with history_api("e") as api:
        assert recover(api.url).returncode == 0
    assert [headers["Authorization"] for *_, headers in api.requests] == [f"Token {TOKEN}"] * 3


@pytest.mark.parametrize(
    ("change", "mentions"),
    [
        ({"provider": "emitza"}, "`reconcile`"),
        ({"provider": "bling"}, "`reconcile`"),
        ({"url": "localhost:PORT"}, "must be a URL"),
        # It is not loopback, and a request that got past the check would reach only the mock.
        ({"url": "http://0.0.0.0:PORT"}, "https://"),
        ({"url": f"http://me:{TOKEN}@127.0.0.1:PORT"}, "password"),
        ({"url": f"http://127.0.0.1:PORT/?key={TOKEN}"}, "no ? or #"),
        *[({"webhook": id}, "--webhook") for id in ("", "..", "a/b", "a?b", "a%2Fb", "a b", "é")],
        ({"credential": " \n"}, f"set {VARIABLE}"),
        ({"credential": f"Bearer {TOKEN}\nX-Other: 1"}, "one line"),
    ],
)
def test_wrong_usage_gets_one_line_and_makes_no_request(change, mentions, monkeypatch):
    given = {"url": "http://127.0.0.1:PORT", "credential": TOKEN, **change}
    monkeypatch.setenv(VARIABLE, given.pop("credential"))
    with history_api("e") as api:
        done = recover(given.pop("url").replace("PORT", str(api.port)), **given)
    assert (done.returncode, done.stdout, done.stderr.count("\n"), api.requests) == (2, "", 1, [])
    assert mentions in done.stderr


@pytest.mark.parametrize(
    ("since", "resent"),
    [
        ("2025-10-04", 3),
        ("2025-10-04 15:50", 2),
        ("2025-10-04T15:50:12Z", 2),
        (" 2025-10-04T12:50:13-03:00 ", 1),
        ("1759593012", 2),
        ("3d", 1),
        ("3 days ago", 1),
        ("36h", 0),
    ],
)
def test_since_leaves_out_older_events_and_says_how_many(since, resent):
    times = ["2025-10-03T23:59:59Z", "2025-10-04T00:00:00Z", "2025-10-04T15:50:12Z"]
    times.append((datetime.now(UTC) - timedelta(days=2)).isoformat())
    with history_api() as api:
        for created_at in times:
            api.add(created_at, criado_em=created_at)
        done = recover(api.url, "--since", since)
    assert api.resent == times[4 - resent :]
    assert f"left out by --since: {4 - resent}" in done.stderr


@pytest.mark.parametrize("since", ["", "2", "ontem", "04/10/2025", "1759593012000", "2999-01-01"])
def test_an_unclear_or_future_since_is_refused(since):
    with history_api("e") as api:
        done = recover(api.url, "--since", since)
    assert (done.returncode, api.requests) == (2, [])
    assert ("future" if since == "2999-01-01" else "like 3d") in done.stderr


def test_any_other_delivery_counts_even_an_earlier_one_from_before_since():
    with history_api() as api:
        for status in ("entregue", "pendente", "enviando", "falhou"):
            api.add(status, status, criado_em="2025-01-01T00:00:00Z")
            api.add(status)
        done = recover(api.url, "--since", "2025-10-01")
    assert (ending(done), api.resent) == ((0, "resent 1, skipped 3, failed 0"), ["falhou"])


@pytest.mark.parametrize("newest_first", [True, False])
@pytest.mark.parametrize("change", ["added", "expired"])
def test_pages_that_shift_lose_and_repeat_nothing(change, newest_first):
    def shift(api, method, path):
        if len(api.requests) == 3 and change == "added":
            api.add("e-30", "entregue")
            api.add("late")
        elif len(api.requests) == 3:
            # It is on the page that has been read, so the next page loses its first row.
            del api.rows[-1 if newest_first else 0]

    with history_api(fault=shift) as api:
        api.newest_first = newest_first
        api.add("first", "entregue")
        for event in events(60):
            api.add(event)
        api.add("last", "entregue")
        assert recover(api.url).returncode == 0
    expected = events(60)
    if change == "added":
        expected = [*expected[:30], *expected[31:], "late"]
    assert api.resent == expected


def test_a_history_that_never_adds_up_is_recovered_with_a_warning():
    def one_short(api, method, path):
        if "page=" in path:
            page = api.answer(method, path)
            page[1]["meta"]["total"] += 1
            return page

    with history_api("e", fault=one_short) as api:
        done = recover(api.url)
    assert ending(done) == (1, "resent 1, skipped 0, failed 0")
    assert "an event may be missed" in done.stderr


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_429_and_5xx_are_waited_out(method):
    with history_api("a", "b", fault=at_first(method, 429, 500, 502, 503)) as api:
        done = recover(api.url)
    assert (ending(done), api.resent) == ((0, "resent 2, skipped 0, failed 0"), ["a", "b"])
    assert done.stderr.count(": waiting") == 4


@pytest.mark.parametrize(("header", "least"), [("1", 1), ("DATE", 0.9), ("soon", 0.5), ("-1", 0.5)])
def test_retry_after_is_obeyed_in_seconds_or_as_a_date(header, least):
    times = []

    def busy(api, method, path):
        times.append(time.monotonic())
        date = formatdate(time.time() + 2, usegmt=True)
        return len(times) == 1 and (429, {}, {"Retry-After": header.replace("DATE", date)})

    with history_api(fault=busy) as api:
        assert recover(api.url).returncode == 0
    assert times[1] - times[0] >= least


def test_a_resend_that_found_nobody_listening_is_tried_again():
    def goes_away(api, method, path):
        if "page=" in path:
            api.server.shutdown()
            api.server.socket.close()

    with history_api("e", fault=goes_away) as api:
        arguments = ["--provider", "emissornfe", "--api", api.url, "--webhook", "w-1"]
        with Process([BINARY, "recover", *arguments]) as run:
            run.wait_for(lambda: "waiting" in run.output, "the refused connection")
            with history_api("e", port=api.port) as restarted:
                assert run.popen.wait(60) == 0
    assert restarted.resent == ["e"]


def test_a_page_that_is_cut_short_is_read_again():
    cut = (200, [b'{"data": ['], {"Content-Length": "500"})
    with history_api("e", fault=at_first("GET", None, cut)) as api:
        assert ending(recover(api.url)) == (0, "resent 1, skipped 0, failed 0")


def test_nothing_is_resent_if_a_page_cannot_be_read():
    with history_api(*events(30), fault=lambda _, __, path: "page=2" in path and 503) as api:
        done = recover(api.url)
    assert (done.returncode, done.stdout, len(api.requests), api.resent) == (1, "", 11, [])
    assert "gave up after 9 tries: the API answered 503" in done.stderr


@pytest.mark.parametrize(
    ("reply", "mentions"),
    [((429, {}, {"Retry-After": "3600"}), "asks to wait 3600 s"), (401, "refused the credential")],
)
def test_a_run_that_must_stop_still_gives_its_counts(reply, mentions):
    with history_api("a", "b", "c", fault=at_first("POST", None, reply)) as api:
        done = recover(api.url)
        assert (ending(done), len(api.calls("POST"))) == ((1, "resent 1, skipped 0, failed 2"), 2)
        assert mentions in done.stderr
        assert ending(recover(api.url)) == (0, "resent 2, skipped 1, failed 0")
    assert api.resent == ["a", "b", "c"]


@pytest.mark.parametrize(("status", "tries"), [(404, 1), (500, 9)])
def test_one_event_that_cannot_be_resent_does_not_block_the_rest(status, tries):
    with history_api("a", "b", fault=lambda _, __, path: "/1/" in path and status) as api:
        done = recover(api.url)
    assert (ending(done), api.resent) == ((1, "resent 1, skipped 0, failed 1"), ["b"])
    assert len(api.calls("POST")) == tries + 1
    assert f"answered {status}" in done.stdout


@pytest.mark.parametrize("newest_first", [True, False])
@pytest.mark.parametrize("reply", [500, 504, HANG_UP], ids=["500", "504", "hang-up"])
def test_a_resend_that_worked_despite_its_answer_is_not_repeated(reply, newest_first):
    def works_and_fails(api, method, path):
        if "/1/" in path:
            api.answer(method, path)
            # These push it off the first page.
            for number in range(30):
                api.add(f"other-{number}", "entregue")
            return reply

    with history_api(*events(30), fault=works_and_fails) as api:
        api.newest_first = newest_first
        assert ending(recover(api.url)) == (0, "resent 30, skipped 0, failed 0")
    assert api.resent == events(30)


@pytest.mark.parametrize("reply", [504, HANG_UP], ids=["504", "hang-up"])
def test_a_resend_that_may_be_under_way_is_not_repeated_and_three_stop_the_run(reply):
    with history_api(*events(5), fault=lambda _, method, __: method == "POST" and reply) as api:
        done = recover(api.url)
    assert ending(done) == (1, "resent 0, skipped 0, failed 5")
    assert api.calls("POST") == [f"/webhooks/w-1/entregas/{n}/reenviar" for n in (1, 2, 3)]
    assert done.stdout.count("may yet resend") == 3


def test_an_unclear_resend_is_not_repeated_if_the_history_cannot_be_read():
    def breaks(api, method, path):
        return 500 if method == "POST" else api.calls("POST") and 403

    with history_api("a", "b", fault=breaks) as api:
        done = recover(api.url)
    assert (ending(done), len(api.calls("POST"))) == ((1, "resent 0, skipped 0, failed 2"), 1)
    assert "cannot tell whether" in done.stderr


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_redirect_is_not_followed(method):
    with history_api() as elsewhere:
        redirect = (307, {}, {"Location": f"{elsewhere.url}/webhooks/w-1"})
        with history_api("e", fault=at_first(method, redirect)) as api:
            done = recover(api.url)
    assert (done.returncode, elsewhere.requests) == (1, [])
    assert "no redirect is followed" in done.stderr


def test_links_and_proxy_variables_are_ignored(monkeypatch):
    def with_links(api, method, path):
        reply = api.answer(method, path)
        return reply[0], {**reply[1], "links": {"next": f"{elsewhere.url}{path}"}}, {}

    with history_api() as elsewhere, history_api(*events(30), fault=with_links) as api:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert recover(api.url).returncode == 0
    assert (api.resent, elsewhere.requests) == (events(30), [])


def test_https_needs_a_trusted_certificate(tmp_path, monkeypatch):
    make_certificate(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")
    with history_api("e", tls=tls) as api:
        done = recover(f"https://localhost:{api.port}")
        assert (done.returncode, done.stderr.count("\n"), api.requests) == (1, 1, [])
        assert "certificate" in done.stderr
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.crt"))
        assert (recover(f"https://localhost:{api.port}").returncode, api.resent) == (0, ["e"])


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_the_apis_words_are_shown_without_the_credential_or_control_characters(options):
    text = f"\x1b[2J\u202e {TOKEN}"
    with history_api(fault=at_first("POST", (422, {"mensagem": f"não {text}"}, {}))) as api:
        api.add(text, evento=text, ultima_resposta="\ud83d")
        done = recover(api.url, *options)
    assert (done.returncode, done.stdout.count("[credential]")) == (1, 3)
    assert "não" in done.stdout
    assert not {"\x1b", "\u202e"} & set(done.stdout + done.stderr)


def page(data=(), **meta):
    return {"data": list(data), "meta": {"current_page": 1, "last_page": 1, "total": 0, **meta}}


ROW = {
    "id": 1, "evento": "nfe.autorizada", "evento_id": "e", "status": "falhou",
    "criado_em": "2025-10-04T15:50:12+00:00",
}  # fmt: skip
BAD_PAGES = {
    "html": ([b"<html>Entrar</html>"], "not the JSON"),
    "deep": ([b'{"data":' + b"[" * 500_000], "not the JSON"),
    "endless": (itertools.repeat(b" " * 65536), "1 MiB"),
    "no meta": ({"data": [ROW]}, "missing field `meta`"),
    "path for an id": (page([{**ROW, "id": f"../{TOKEN}"}]), "not the JSON"),
    "long id": (page([{**ROW, "evento_id": "e" * 256}]), "not the JSON"),
    "no time": (page([{**ROW, "criado_em": "ontem"}]), "not the JSON"),
    "too many pages": (page([ROW], last_page=40_001), "million"),
    "always page 1": (page([ROW], last_page=2), "page 1 for page 2"),
}


@pytest.mark.parametrize("name", BAD_PAGES)
def test_a_bad_page_gets_one_line_and_nothing_is_resent(name):
    body, mentions = BAD_PAGES[name]
    with history_api("e", fault=lambda _, __, path: "page=" in path and (200, body, {})) as api:
        done = recover(api.url)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert mentions in done.stderr
    assert api.calls("POST") == []


def test_a_slow_run_shows_progress():
    slow = (429, {}, {"Retry-After": "2"})
    with history_api("a", fault=at_first("POST", slow)) as api:
        assert "events resent: 1 so far" in recover(api.url).stderr

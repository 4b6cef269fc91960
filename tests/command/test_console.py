"""The console over HTTP. `test_console_browser.py` has what needs a browser."""

import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import command
from support.command import TOKEN
from support.console import Console
from support.processes import free_port
from support.rows import query, set_body
from support.servers import PASSWORD, new_database
from support.shops import Shops, verified
from support.stores import table_locked

import fiscalhook

PUBLIC = "https://notas.example.com"


@pytest.fixture(params=["sqlite", "postgres", "mysql"])
def shops(request, tmp_path):
    if request.param == "sqlite":
        return Shops(tmp_path / "hooks.db")
    return Shops(new_database(os.environ[f"FISCALHOOK_TEST_{request.param.upper()}"]))


@pytest.fixture
def console(shops):
    with Console(shops.store) as console:
        yield console.sign_in()


on_sqlite = pytest.mark.parametrize("shops", ["sqlite"], indirect=True)


def event_page(console, reference):
    return console.ask(console.search(reference).links("/event")[-1])


def test_a_timeline_has_each_outcome_and_reason_by_account(shops, console):
    shops.handled("nfe.rejeitada", ref="P-1", account="north")
    shops.dead(ref="P-1", account="north", error="disk full")
    shops.queued("nfe.cancelada", ref="P-1", account="south")
    with fiscalhook.Dedup(shops.store).claim(shops.event(ref="P-1")):
        pass
    Shops(shops.store, "other").dead("nfe.denegada", ref="P-1")

    found = console.search("P-1")
    assert re.search(
        "Default account Note authorized Handled .* north Note rejected Handled .* "
        "reason Rejeição: Informado NCM inexistente Note authorized Dead .* disk full .* "
        "south Note cancelled Queued",
        found.text,
    )
    assert len(found.links("/event")) == 4
    assert len(console.ask("/note?ref=P-1&account=south").links("/event")) == 1
    inline = console.ask(found.links("/event")[0])
    assert ("was not kept" in inline.text, "key" in inline.fields) == (True, False)


def test_accounts_show_what_is_dead_and_overdue(shops, console):
    assert "All is well" in console.ask("/").text
    Shops(shops.store, "other").dead(ref="theirs", account="north")
    shops.handled(ref="P-0", account="well")
    for number, account in enumerate(["north", "north", None]):
        shops.dead(ref=f"P-{number}", account=account)
    shops.queued(ref="late", account="south")
    shops.age_queue(90)
    shops.queued(ref="fresh", account="south")

    text = console.ask("/").text
    assert re.search("Dead events 3 .* In the queue 2 .* Longest delay 1 h 30 min", text)
    assert re.search("north 2 0 . Default account 1 0 . south 0 1 1 h 30 min Events", text)
    assert "Handled 1 Skipped 0 Waiting 2 Failed 0 Dead 3" in text
    north, default, south = map(console.ask, console.ask("/").links("/account"))
    assert re.findall(r"P-\d|theirs|late|fresh", north.text + south.text) == ["P-1", "P-0", "late"]
    assert "Handled 0 Skipped 0 Waiting 0 Failed 0 Dead 1" in default.text


def test_large_backlogs_hide_no_account_and_dead_events_come_in_pages(shops, console):
    def put(count, account):
        def one(number):
            shops.queued(ref=f"{account}-{number}", account=account)

        with ThreadPoolExecutor(32) as threads:
            list(threads.map(one, range(count)))

    sizes = {"a": 1, "b": 110, "c": 60, "d": 60, "e" * 3000: 2}
    for account, size in sizes.items():
        put(size, account)
    shops.age_queue(10)
    assert re.search(r"b 0 100\+ .* c 0 60 .* d 0 60 .* e+… 0 2 .* a 0 1 ", console.ask("/").text)
    assert "These are the 50 oldest" in console.ask("/account?name=b").text

    query(shops.store, "UPDATE fiscalhook_events SET state = 2")
    query(shops.store, "DELETE FROM fiscalhook_queue")
    assert re.search(r"b 100\+ 0 . c 60 0 . d 60 0 . e+… 2 0 . a 1 0", console.ask("/").text)
    pages = [console.ask("/account?typed=+c+")]
    while older := pages[-1].links("/account"):
        pages.append(console.ask(older[0]))
    assert [len(page.links("/event")) for page in pages] == [50, 10]
    assert len({link for page in pages for link in page.links("/event")}) == 60


@on_sqlite
def test_each_bound_is_stated(shops, console):
    shops.dead(ref="P-1")
    same = "state, token, attempts, due_at, expires_at, received_at, namespace, provider, signed_at"
    same += ", id, type, ref, body"
    query(
        shops.store,
        f"""INSERT INTO fiscalhook_events (key, account, {same})
        WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 10000)
        SELECT randomblob(32), CAST('shop-' || n AS BLOB), {same} FROM fiscalhook_events, copies""",
    )
    text = console.ask("/").text
    for bound in ("Dead events 10,001", "The list has 100", "Only the newest 10,000 events"):
        assert bound in text
    assert "Only 100 are shown" in console.search("P-1").text
    assert len(console.ask("/note?ref=P-1&typed=shop-7+").links("/event")) == 1


def test_a_replay_happens_once_however_often_its_form_is_sent(shops, console):
    shops.dead(ref="P-1", account="north")
    form = event_page(console, "P-1").fields
    done = console.ask("/replay", form)
    assert re.search("Queued The event was put back", console.ask(done.headers["Location"]).text)
    claim = shops.inbox.next()
    assert (claim.event.ref, claim.event.account, claim.attempts) == ("P-1", "north", 1)
    assert console.ask("/replay", form).status == 409
    claim.complete()
    assert console.ask("/replay", form).status == 409
    assert shops.inbox.next() is None
    assert "may repeat its effects" in event_page(console, "P-1").text


def test_damaged_erased_and_other_namespaces_events_cannot_be_replayed(shops, console):
    shops.dead(ref="P-1", id="damaged")
    form = event_page(console, "P-1").fields
    with Console(shops.store, "--namespace", "other") as other:
        assert other.sign_in().ask(f"/event?key={form['key']}").status == 404
    set_body(shops.store, "damaged", b"\xff]]{")
    assert "The stored body is damaged" in event_page(console, "P-1").text
    assert console.ask("/replay", form).status == 409
    shops.inbox.erase("P-1")
    assert (console.search("P-1").status, console.ask("/replay", form).status) == (404, 409)


@on_sqlite
def test_a_reference_is_found_as_it_is_pasted(shops, console):
    for reference in ("PED-7", " PED-7", "a b", "1&2=ç #"):
        shops.handled(ref=reference, id=f"[{reference}]")
    for pasted in ("PED-7 ", "\t\u00a0PED-7\u200b\r\n", "\ufeffped-7", "PED - 7"):
        assert "[PED-7]" in event_page(console, pasted).html
    assert "[ PED-7]" in event_page(console, " PED-7").html
    assert "differs from what you typed" in console.search("ped-7").text
    assert "[a b]" in event_page(console, " a  b ").html
    assert console.ask(event_page(console, "1&2=ç #").links("/note")[0]).status == 200
    for unknown in ("", " ", "PED", "%", "\0", "x" * 10_000):
        assert console.search(unknown).status == 404


@on_sqlite
def test_a_body_keeps_its_order_and_digits_and_a_long_one_is_cut(shops, console):
    def put(reference, more):
        body = f'{{"id":"{reference}","evento":"nfe.autorizada","ref":"{reference}",{more}}}'
        shops.inbox.put(verified(body))

    put("P-1", r'"z" : [1.10, {}, 12345678901234567890123],"a":"\\\",{"')
    lines = ['  "z": [', "    1.10,", "    {},", "    12345678901234567890123", "  ],"]
    lines += [r'  "a": "\\\",{"', "}"]
    assert "\n".join(lines).replace('"', "&quot;") in event_page(console, "P-1").html
    put("P-2", f'"a":{json.dumps([0] * 100_000)}')
    assert "Its body is large" in console.search("P-2").text
    assert "Only the first 100 kB" in event_page(console, "P-2").text


@on_sqlite
def test_only_an_https_address_becomes_a_link(shops, console):
    refused = ["javascript:alert(1)", " java\tscript:alert(1)//https://", "data:text/html,x"]
    refused += ["http://example.com/", "//example.com/", "/sign-out"]
    allowed = 'HTTPS://bank.example@example.com/"><xss>'
    for number, address in enumerate(refused):
        shops.handled(ref=str(number), caminho_danfe=address, caminho_xml_nota_fiscal=allowed)
        page = event_page(console, str(number))
        links = set(page.links("")) - {"#main", "/", *page.links("/note?")}
        assert links == {"https://bank.example@example.com/%22%3E%3Cxss%3E"}
        assert "Open at example.com" in page.text


@on_sqlite
def test_the_language_is_the_browsers_and_times_are_brasilias(shops, console):
    shops.handled(ref="P-1", valor_total=1234.5)
    query(shops.store, "UPDATE fiscalhook_events SET received_at = 1767232800000")  # 02:00 UTC
    link = console.search("P-1").links("/event")[0]
    for accepted in ("pt-BR,pt;q=0.9,en;q=0.8", "en;q=0.2, PT", "de", "", "en;q=0", "\xff"):
        text = console.ask(link, Accept_Language=accepted).text
        assert re.search(r"Nota autorizada .* 31/12/2025 23:00:00 .* R\$ 1\.234,50", text)
    for accepted in ("en-GB,pt", "de, pt;q=0.1, en;q=0.5"):
        text = console.ask(link, Accept_Language=accepted).text
        assert re.search(r"Note authorized .* 31 Dec 2025 23:00:00 .* R\$ 1,234\.50", text)


@on_sqlite
def test_only_a_session_opens_a_page_and_the_token_is_not_one(shops, console):
    shops.dead(ref="P-1")
    page, name = event_page(console, "P-1"), console.cookie.split("=")[0]
    paths = ["/", "/note?ref=P-1", "/account", f"/event?key={page.fields['key']}", "/other"]
    assert console.ask("/", Cookie=f"theirs=\xe7; {console.cookie}").status == 200
    assert console.ask("/sign-out", page.fields).status == 303
    for cookie in ("", f"{name}=", f"{name}={TOKEN}", console.cookie):
        for path in [*paths, f"/?token={TOKEN}"]:
            answer = console.ask(path, Cookie=cookie)
            assert (answer.status, answer.headers["Location"][:8]) == (303, "/sign-in")
        assert console.ask("/replay", page.fields, Cookie=cookie).status == 403
    for wrong in ("", TOKEN[:-1], TOKEN + "x", TOKEN.upper()):
        answer = console.ask(f"/sign-in?token={TOKEN}", {"token": wrong})
        assert (answer.status, answer.headers["Set-Cookie"]) == (403, None)

    cookie = console.ask("/sign-in", {"token": f" {TOKEN}\n"}).headers["Set-Cookie"]
    assert re.fullmatch(r"\w+=[0-9a-f]{64}; Path=/; Max-Age=43200; HttpOnly; SameSite=Lax", cookie)
    assert TOKEN not in console.output + page.html


@on_sqlite
def test_a_token_is_made_up_and_signing_in_leads_only_to_our_pages(shops):
    with Console(shops.store, FISCALHOOK_TOKEN="") as console:
        assert console.ask("/sign-in", {"token": ""}).status == 403
        line = re.search(r"FISCALHOOK_TOKEN=\w{48}", console.output)[0]

        def lands(next):
            return console.ask("/sign-in", {"token": line, "next": next}).headers["Location"]

        assert lands("/note?ref=P-1") == "/note?ref=P-1"
        for elsewhere in ("//example.com", "/\\example.com", PUBLIC, "/note?\r\nA: b", "/note?ç"):
            assert lands(elsewhere) == "/"


@on_sqlite
def test_a_replay_needs_our_own_form(shops, console):
    shops.dead(ref="P-1")
    anothers = event_page(console, "P-1").fields["csrf"]
    form = event_page(console.sign_in(), "P-1").fields
    for csrf in ("", anothers):
        assert console.ask("/replay", {**form, "csrf": csrf}).status == 403
    for origin in (PUBLIC, "null", "http://127.0.0.1:1", f"{console.url}.example.com"):
        assert console.ask("/replay", form, Origin=origin).status == 403
        assert console.ask("/sign-in", {"token": TOKEN}, Origin=origin).status == 403
    assert console.ask("/replay?" + "&".join(map("=".join, form.items()))).status == 404
    assert console.ask("/replay", {}, Content_Length=str(1 << 20)).status == 413
    assert shops.inbox.counts()["dead"] == 1
    assert console.ask("/replay", form, Origin=console.url).status == 303


@on_sqlite
def test_only_its_own_names_are_served_and_always_with_the_policy(console):
    for host in ("localhost:1", "LOCALHOST", "[::1]:8789"):
        assert console.ask("/", Host=host).status == 200
    for host in (
        "example.com",
        "127.0.0.1.example.com",
        "localhost.example.com",
        "a@localhost",
        "",
    ):
        assert console.ask("/", Host=host, X_Forwarded_Host="localhost").status == 421
    answers = [*map(console.ask, ["/", "/style.css", "/other"]), console.ask("/", Host="a")]
    for answer in answers:
        policy = answer.headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none';")
        assert "frame-ancestors 'none'" in policy
        assert not re.search("unsafe|script", policy)
        assert answer.headers["Cache-Control"] == "no-store"


@on_sqlite
def test_behind_a_tls_proxy_it_has_a_name_and_a_secure_cookie(shops):
    with Console(shops.store, "--public-url", f"{PUBLIC}/") as console:
        # A proxy may pass the name on, or put the console's address in its place.
        for host in ("notas.example.com", f"127.0.0.1:{console.port}"):
            answer = console.ask("/sign-in", {"token": TOKEN}, Host=host, Origin=PUBLIC)
            assert answer.headers["Set-Cookie"].endswith("; Secure")
            plain = "http://notas.example.com"
            assert console.ask("/sign-in", {"token": TOKEN}, Host=host, Origin=plain).status == 403
        assert console.ask("/", Host="example.com").status == 421
    for wrong in ("notas.example.com", f"{PUBLIC}/console", "ftp://example.com"):
        done = command.fiscalhook("console", "--store", shops.store, "--public-url", wrong)
        assert (done.returncode, "with no path" in done.stderr) == (2, True)


def test_it_creates_no_store(tmp_path):
    servers = [os.environ[f"FISCALHOOK_TEST_{name}"] for name in ("POSTGRES", "MYSQL")]
    for store in (tmp_path / "typo.db", *map(new_database, servers)):
        assert command.fiscalhook("console", "--store", store, "--listen", 0).returncode == 2
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("scheme", ["postgres", "mysql"])
def test_it_starts_and_stops_with_a_store_that_is_down(scheme):
    with Console(f"{scheme}://test:{PASSWORD}@127.0.0.1:{free_port()}/test") as console:
        page = console.sign_in().ask("/")
        assert (page.status, "The database is not answering" in page.text) == (503, True)
        console.signal(signal.SIGTERM)
        assert console.popen.wait(60) == 0
        assert PASSWORD not in page.html + console.output


@pytest.mark.parametrize("shops", ["postgres"], indirect=True)
def test_it_outlasts_a_store_that_hangs(shops, console):
    with table_locked(shops.store):
        assert console.search("P-1").status == 503
    assert console.ask("/").status == 200

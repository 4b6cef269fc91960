"""The console in headless Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect, sync_playwright
from support.command import TOKEN
from support.console import Console
from support.servers import program
from support.shops import Shops, verified

PHONE, DESK = {"width": 320, "height": 640}, {"width": 1100, "height": 800}
HOSTILE = (
    "\"'></title></pre><img src=x onerror=alert(1)><script>alert(2)</script><xss>&amp;{{7*7}}"
    "\u202e\x1b\0" + "W" * 70
)
SHOWN = HOSTILE.replace("\u202e\x1b\0", r"\u{202e}\u{1b}\0")
TEXT_FIELDS = (
    "cnpj_emitente", "ambiente", "status", "chave_nfe", "protocolo_sefaz", "status_sefaz",
    "mensagem_sefaz", "mensagem", "caminho_danfe", "caminho_xml_nota_fiscal", "ref", HOSTILE,
)  # fmt: skip


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a console. Nothing may raise a dialog, break the policy, or ask another site."""
    faults = []

    def visit(console, path="/", **options):
        def check_request(request):
            if not request.url.startswith(f"{console.url}/"):
                faults.append(request.url)

        def check_message(message):
            if "Content Security Policy" in message.text:
                faults.append(message.text)

        page = browser.new_page(**options)
        page.on("request", check_request)
        page.on("console", check_message)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(console.url + path)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert faults == []


def sign_in(page):
    page.locator("#token").fill(TOKEN)
    page.get_by_role("button").click()


def tab_to(page, target):
    target.wait_for()
    for _ in range(20):
        page.keyboard.press("Tab")
        if target.and_(page.locator(":focus")).count():
            return expect(target).to_have_css("outline-style", "solid")
    raise AssertionError(f"Tab never reaches {target}")


@pytest.mark.parametrize(("locale", "viewport"), [("pt-BR", PHONE), ("en-US", DESK)])
def test_hostile_text_stays_text_and_fits_the_screen(visit, tmp_path, locale, viewport):
    namespace = HOSTILE[:60]
    shops = Shops(tmp_path / "hooks.db", namespace)
    fields = {**dict.fromkeys(TEXT_FIELDS, HOSTILE), "account": HOSTILE}
    shops.dead("nfe.rejeitada", id=HOSTILE, error=HOSTILE.replace("\0", ""), **fields)
    unknown = {"id": "1", "evento": HOSTILE, "ref": HOSTILE, "dados": HOSTILE}
    shops.inbox.put(verified(json.dumps(unknown)), account=HOSTILE)
    shops.age_queue(10)

    def check(text=SHOWN):
        expect(page.locator("main")).to_contain_text(text)
        assert page.locator("xss, script, main img").count() == 0
        assert page.locator("html").get_attribute("lang")[:2] == locale[:2]
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]

    with Console(shops.store, "--namespace", namespace) as console:
        page = visit(console, locale=locale, viewport=viewport)
        sign_in(page)
        page.locator("summary").click()
        check()
        page.locator(".accounts a").click()
        check()
        page.locator("#overdue th a").click()
        check()
        page.go_back()
        page.locator("#dead td a").click()
        check()
        expect(page.locator(".reason p")).to_have_text(SHOWN)
        page.locator(".timeline h3 a").first.click()
        expect(page.locator("#error")).to_contain_text(HOSTILE[:80])
        assert page.locator(".facts dd", has_text=SHOWN).count() == 11
        check()
        page.get_by_role("searchbox").fill(HOSTILE[:80])
        page.keyboard.press("Enter")
        page.wait_for_url(re.compile("/note"))
        check(HOSTILE[:80])
        expect(page.get_by_role("searchbox")).to_have_value(HOSTILE[:80])


def test_a_replay_by_keyboard_alone_with_no_javascript(visit, tmp_path):
    shops = Shops(tmp_path / "hooks.db")
    shops.dead(ref="PED-7")

    def enter(text=""):
        with page.expect_navigation():
            page.keyboard.type(f"{text}\n")

    with Console(shops.store) as console:
        options = {"locale": "pt-BR", "viewport": PHONE, "java_script_enabled": False}
        page = visit(console, "/account?name=", **options)
        expect(page.locator("#token")).to_be_focused()
        enter("a guess")
        expect(page.get_by_role("alert")).to_contain_text("Token incorreto")
        expect(page.locator("#token")).to_be_focused()
        enter(TOKEN)
        assert page.url == f"{console.url}/account?name="

        tab_to(page, page.get_by_role("searchbox"))
        enter(" PED-7 ")
        tab_to(page, page.get_by_role("link", name="Nota autorizada"))
        enter()
        tab_to(page, page.get_by_role("button", name="Reprocessar"))
        enter()
        expect(page.locator(".badge")).to_have_text("Na fila")
        assert shops.inbox.next().event.ref == "PED-7"
        tab_to(page, page.get_by_role("button", name="Sair"))
        enter()
        assert page.context.cookies() == []

"""Runs `fiscalhook console`, and asks it for pages."""

import html
import http.client
import re
from dataclasses import dataclass
from urllib.parse import urlencode

from .command import TOKEN, Listening


@dataclass
class Page:
    status: int
    headers: http.client.HTTPMessage
    html: str

    @property
    def text(self):
        """What a person would read, on one line."""
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.html)).split())

    @property
    def fields(self):
        """Those that its forms hide."""
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.html)
        return {name: html.unescape(value) for name, value in hidden}

    def links(self, start):
        found = map(html.unescape, re.findall(r'<a [^>]*href="([^"]*)"', self.html))
        return [link for link in found if link.startswith(start)]


class Console(Listening):
    def __init__(self, store, *options, **env):
        super().__init__(
            "console", "--store", store, *options, **{"FISCALHOOK_TOKEN": TOKEN, **env}
        )
        self.url, self.cookie = f"http://127.0.0.1:{self.port}", ""

    def ask(self, path, form=None, **headers):
        """A POST if there is a form, and otherwise a GET. No redirect is followed."""
        headers = {"Cookie": self.cookie, "Accept_Language": "en", **headers}
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        method, body = ("GET", None) if form is None else ("POST", urlencode(form))
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Page(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def sign_in(self, token=TOKEN):
        self.cookie = self.ask("/sign-in", {"token": token}).headers["Set-Cookie"].split(";")[0]
        return self

    def search(self, reference):
        return self.ask(f"/note?{urlencode({'ref': reference})}")

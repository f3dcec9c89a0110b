"""A signed-in session on the product's web pages, for what the API does not offer."""

import re
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping

from ..stack import Reply


class Browser:
    def __init__(self, url: str, name: str) -> None:
        """Sign in with the demo's button."""
        self._url = url
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        reply = self.submit("/sign-in/demo/", self.open("/sign-in/"), {"name": name})
        assert reply.status == 200, reply.text

    def open(self, path: str, body: bytes | None = None) -> Reply:
        try:
            reply = self._opener.open(self._url + path, body, timeout=60)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return Reply(reply.status, reply.read().decode())

    def submit(self, path: str, page: Reply, fields: Mapping[str, str]) -> Reply:
        form = {"csrfmiddlewaretoken": value_of("csrfmiddlewaretoken", page), **fields}
        return self.open(path, urllib.parse.urlencode(form).encode())


def value_of(name: str, page: Reply) -> str:
    """The value of a hidden field, or nothing if the page has no such field."""
    found = re.search(rf'name="{name}" value="([^"]*)"', page.text)
    return found[1] if found else ""

"""The operator's list of which environment variables may be sent to which Agent Server, and in which header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from ..domain.errors import Invalid

SETTING = "MEREHAVEN_SERVER_KEYS"
ANYWHERE = "*"

_ENTRY = re.compile(r"(?P<variable>\w+)(?::(?P<header>[A-Za-z0-9_-]+))?=(?P<url>.+)")


@dataclass(frozen=True)
class ServerKey:
    variable: str
    header: str
    url: str

    @classmethod
    def parse(cls, entry: str) -> "ServerKey":
        """Read `NAME=ADDRESS` or `NAME:HEADER=ADDRESS`."""
        found = _ENTRY.fullmatch(entry)
        if not found:
            raise Invalid("It must look like AGENTS_API_KEY=https://agents.example.com, or NAME:HEADER=ADDRESS.")
        check_variable(found["variable"])
        url = ANYWHERE if found["url"] == ANYWHERE else server_address(found["url"])
        return cls(found["variable"], (found["header"] or "x-api-key").lower(), url)

    def as_header(self, secret: str) -> tuple[str, str]:
        if self.header == "bearer":
            return "authorization", f"Bearer {secret}"
        return self.header, secret


def find_key(allowed: Sequence[ServerKey], *, variable: str, url: str) -> ServerKey:
    """The entry that lets this variable go to this server. One for its own address wins."""
    for address in (url, ANYWHERE):
        for key in allowed:
            if key.variable == variable and key.url == address:
                return key
    raise Invalid.at(
        "api_key_variable",
        f"{variable} may not be sent to {url}. To allow it, the operator must add {variable}={url} to {SETTING} "
        "and restart Merehaven.",
    )


def check_variable(name: str) -> None:
    # The log hides the values of variables with such names.
    if not re.fullmatch(r"[A-Z][A-Z0-9_]{0,90}_(KEY|TOKEN)", name):
        raise Invalid.at(
            "api_key_variable",
            "Give the name of an environment variable that ends in _KEY or _TOKEN, not the key itself.",
        )
    if name.startswith("MEREHAVEN_"):
        raise Invalid.at(
            "api_key_variable", "Merehaven’s own secrets are never sent to a server. Use another variable."
        )


def server_address(url: str) -> str:
    """An Agent Server's address in the form in which it is stored and compared."""
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and len(url) <= 500
    except ValueError:
        valid = False
    if not valid or not url.strip().isprintable() or parts.query or parts.fragment:
        raise Invalid.at("url", "Give the server’s address, such as http://127.0.0.1:2024.")
    if parts.username or parts.password:
        raise Invalid.at("url", "Leave credentials out of the address. Name the API key’s variable instead.")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"

"""Calling Merehaven as a careful program or a patient person does: the same request again until it is answered."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx

from ..record import Json
from .site import Site

_PATIENCE_SECONDS = 300
_HTTP = httpx.Client(trust_env=False, timeout=60, limits=httpx.Limits(max_keepalive_connections=0))


class Refused(Exception):
    pass


def call(site: Site, role: str, path: str, body: Json | None = None, *, key: str = "") -> Any:
    """Call the API over the network that loses things."""
    headers = {"Authorization": f"Bearer {site.tokens[role]}"} | ({"Idempotency-Key": key} if key else {})
    method = "GET" if body is None else "POST"
    return _until_answered(
        lambda: _HTTP.request(method, f"{site.url}/api/v1/{path}", json=body, headers=headers)
    ).json()


def browse(site: Site, cookie: str, path: str, form: dict[str, str] | None = None) -> str:
    """Open a page, or send its form."""
    token = "a" * 32
    headers = {"Cookie": f"{cookie}; csrftoken={token}", "X-CSRFToken": token}
    method = "GET" if form is None else "POST"
    return _until_answered(lambda: _HTTP.request(method, site.stack.url + path, data=form, headers=headers)).text


def _until_answered(send: Callable[[], httpx.Response]) -> httpx.Response:
    give_up_at = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < give_up_at:
        with suppress(httpx.TransportError):
            reply = send()
            if reply.is_client_error:
                raise Refused(f"{reply.url.path} gave {reply.status_code}: {reply.text[:300]}")
            if not reply.is_server_error:
                return reply
        time.sleep(0.5)
    raise Refused(f"A request was not answered in {_PATIENCE_SECONDS} s.")

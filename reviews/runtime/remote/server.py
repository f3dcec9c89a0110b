"""Talking to an Agent Server as a whole: its graphs, and which of its threads have changed."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

import httpx
from django.conf import settings
from langgraph_sdk.client import SyncLangGraphClient

from ...core.retry_after import seconds_asked_for
from ...domain.errors import Invalid, describe_error
from ...domain.schemas import field_types
from ...domain.values import storable, to_json
from ..base import Unreachable
from ..server_keys import find_key

TRIAL = "merehaven_trial"
"""Marks a thread of an evaluation, whose pause must never become a review."""
PAGE = 100
REQUEST_SECONDS = 10

_LONGEST_WAIT_SECONDS = 3600
# Not "values", which is the whole state. Whether a row has "interrupts" tells what kind of server listed it.
_THREAD_FIELDS = ["thread_id", "updated_at", "status", "metadata", "interrupts"]
_refuse_select: set[str] = set()
"""The addresses of servers that have refused `select`, as Aegra does."""


class Throttled(Unreachable):
    """The server has said, in Retry-After, how long to leave it alone."""


@dataclass(frozen=True)
class Assistant:
    id: str
    name: str
    graph_id: str
    description: str
    is_default: bool
    """Whether the server made it for its graph."""


@dataclass(frozen=True)
class RemoteGraph:
    id: str
    assistants: tuple[Assistant, ...]

    @property
    def usual(self) -> Assistant:
        return next((each for each in self.assistants if each.is_default), self.assistants[-1])


@dataclass(frozen=True)
class ThreadRow:
    id: str
    graph_id: str
    assistant_id: str
    updated_at: datetime
    status: str
    hides_breakpoints: bool
    """Aegra lists no interrupts, and calls a thread at a static breakpoint idle."""


def client_for(url: str, api_key_variable: str) -> SyncLangGraphClient:
    """Get a server's client. Only here is a key read, and only if the operator allows it for this address."""
    if not api_key_variable:
        return _client(url)
    try:
        key = find_key(settings.MEREHAVEN_SERVER_KEYS, variable=api_key_variable, url=url)
    except Invalid as error:
        raise Unreachable(str(error), wait_seconds=30) from None
    secret = os.environ.get(api_key_variable, "").strip()
    if not (secret and secret.isascii() and secret.isprintable()):
        raise Unreachable(f"The environment variable {api_key_variable} holds no API key.", wait_seconds=30)
    return _client(url, key.as_header(secret))


@cache
def _client(url: str, *headers: tuple[str, str]) -> SyncLangGraphClient:
    # Not get_sync_client(): left without a key it sends LANGSMITH_API_KEY to whatever address it is given.
    client = httpx.Client(
        base_url=url,
        headers=headers,
        timeout=REQUEST_SECONDS,
        # uvicorn hangs up after five idle seconds, and a request sent at that moment would look like an outage.
        limits=httpx.Limits(keepalive_expiry=3),
        follow_redirects=False,  # The key would go along to the new address.
        event_hooks={"response": [_refuse_redirect]},
    )
    atexit.register(client.close)
    return SyncLangGraphClient(client)


def _refuse_redirect(response: httpx.Response) -> None:
    """Raise on a redirect. The SDK takes any status below 400 for success."""
    if response.is_redirect:
        response.raise_for_status()


@contextmanager
def raise_unreachable(url: str, *, wait_seconds: float = 2) -> Iterator[None]:
    """Turn every way in which a server can fail to answer into Unreachable."""
    try:
        yield
    except httpx.HTTPStatusError as error:
        cause = f"{url} answered {error.response.status_code}.{_advice(error.response)}"
        if (asked := _retry_after(error.response)) > 0:
            wait = max(asked, wait_seconds)
            raise Throttled(f"{cause} It asks for a wait of {asked:.0f} s.", wait_seconds=wait) from error
        raise Unreachable(cause, wait_seconds=wait_seconds) from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unreachable(f"{url} is out of reach ({describe_error(error)}).", wait_seconds=wait_seconds) from error
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise Unreachable(f"{url} does not answer like an Agent Server.", wait_seconds=wait_seconds) from error


@contextmanager
def _ignore_failure(url: str) -> Iterator[None]:
    """Pass over a failed request, unless the server has asked us to come back later."""
    try:
        with raise_unreachable(url):
            yield
    except Throttled:
        raise
    except Unreachable:
        pass


def _advice(response: httpx.Response) -> str:
    if response.is_redirect:
        return " Redirects are not followed, so connect to the address that it leads to."
    if response.status_code in (401, 403):
        return " Check its API key, and the header that it goes in."
    return " Is it an Agent Server?" if response.status_code == 404 else ""


def _retry_after(response: httpx.Response) -> float:
    seconds = seconds_asked_for(response.headers.get("retry-after", ""), now=datetime.now(UTC))
    return min(seconds, _LONGEST_WAIT_SECONDS)


@dataclass(frozen=True)
class AgentServer:
    url: str
    api_key_variable: str

    def _pages(self, path: str, query: dict[str, Any]) -> Iterator[dict[str, Any]]:
        offset = 0
        while True:
            page = client_for(self.url, self.api_key_variable).http.post(
                path, json=query | {"limit": PAGE, "offset": offset}
            )
            yield from page
            offset += len(page)
            if len(page) < PAGE:
                return

    def _threads(self, query: dict[str, Any]) -> Iterator[ThreadRow]:
        if self.url not in _refuse_select:
            try:
                yield from map(_row, self._pages("/threads/search", query | {"select": _THREAD_FIELDS}))
                return
            except httpx.HTTPStatusError as error:
                if error.response.status_code != 422:
                    raise
                _refuse_select.add(self.url)
        yield from map(_row, self._pages("/threads/search", query))

    def require_answer(self) -> None:
        with raise_unreachable(self.url):
            client_for(self.url, self.api_key_variable).assistants.search(limit=1)

    def graphs(self) -> list[RemoteGraph]:
        with raise_unreachable(self.url):
            found = [_assistant(row) for row in self._pages("/assistants/search", {})]
        names = sorted({each.graph_id for each in found})
        return [RemoteGraph(name, tuple(each for each in found if each.graph_id == name)) for name in names]

    def input_fields(self, assistant: Assistant) -> dict[str, str]:
        """The graph's input keys with their JSON types. Empty where the server cannot say."""
        with _ignore_failure(self.url):
            schemas = client_for(self.url, self.api_key_variable).assistants.get_schemas(assistant.id)
            return field_types(to_json(schemas["input_schema"]))
        return {}

    def stops_after_a_node(self, graph_id: str) -> bool:
        """Whether the graph has a breakpoint after a node. False where the server cannot say.

        The server lists a thread that has stopped after its last node as idle.
        """
        with _ignore_failure(self.url):
            drawing: Any = client_for(self.url, self.api_key_variable).assistants.get_graph(graph_id)
            return any("after" in (node.get("metadata") or {}).get("__interrupt", "") for node in drawing["nodes"])
        self.require_answer()  # In an outage, “no” would have the poll pass a paused thread by for good.
        return False

    def changed_since(self, since: datetime | None) -> Iterator[ThreadRow]:
        """List changed threads, newest first. An update moves a row to the front, so paging never skips one."""
        with raise_unreachable(self.url):
            for row in self._threads({"sort_by": "updated_at", "sort_order": "desc"}):
                if since and row.updated_at < since:
                    return
                yield row

    def interrupted(self) -> Iterator[ThreadRow]:
        with raise_unreachable(self.url):
            yield from self._threads({"status": "interrupted"})


def _assistant(row: dict[str, Any]) -> Assistant:
    return Assistant(
        id=str(row["assistant_id"]),
        name=storable(row.get("name") or "")[:200],
        graph_id=storable(row["graph_id"])[:200],
        description=storable(row.get("description") or ""),
        is_default=(row.get("metadata") or {}).get("created_by") == "system",
    )


def _row(row: dict[str, Any]) -> ThreadRow:
    metadata = row.get("metadata") or {}
    return ThreadRow(
        id=str(row["thread_id"]),
        graph_id="" if TRIAL in metadata else str(metadata.get("graph_id") or ""),
        assistant_id=str(metadata.get("assistant_id") or ""),
        updated_at=parse_time(row["updated_at"]),
        status=row["status"],
        hides_breakpoints="interrupts" not in row,
    )


def parse_time(text: str) -> datetime:
    parsed = datetime.fromisoformat(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)

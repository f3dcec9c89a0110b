"""Talking to an Agent Server as a whole: its graphs, and which of its threads have changed."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

import httpx
from langgraph_sdk.client import SyncLangGraphClient

from ..domain.errors import describe_error
from ..domain.schemas import field_types
from ..domain.values import storable, to_json
from .base import Unreachable

TRIAL = "merehaven_trial"
"""Marks a thread of an evaluation, whose pause must never become a review."""
PAGE = 100
REQUEST_SECONDS = 10


@dataclass(frozen=True)
class RemoteGraph:
    id: str
    description: str
    assistant_id: str


@dataclass(frozen=True)
class ThreadRow:
    id: str
    graph_id: str
    updated_at: datetime
    status: str
    hides_breakpoints: bool
    """Aegra lists no interrupts, and calls a thread at a static breakpoint idle."""


def client_for(url: str, api_key_variable: str) -> SyncLangGraphClient:
    key = os.environ.get(api_key_variable, "").strip() if api_key_variable else ""
    if api_key_variable and not (key and key.isascii() and key.isprintable()):
        raise Unreachable(f"The environment variable {api_key_variable} holds no API key.", wait_seconds=30)
    return _client(url, key)


@cache
def _client(url: str, key: str) -> SyncLangGraphClient:
    # Not get_sync_client(): left without a key it sends LANGSMITH_API_KEY to whatever address it is given.
    headers = {"x-api-key": key} if key else {}
    # uvicorn hangs up after five idle seconds, and a request sent at that moment would look like an outage.
    limits = httpx.Limits(keepalive_expiry=3)
    client = httpx.Client(base_url=url, headers=headers, timeout=REQUEST_SECONDS, limits=limits)
    atexit.register(client.close)
    return SyncLangGraphClient(client)


@contextmanager
def reaching(url: str, *, wait_seconds: float = 2) -> Iterator[None]:
    """Turn every way in which a server can fail to answer into Unreachable."""
    try:
        yield
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        advice = {401: " Check its API key.", 403: " Check its API key.", 404: " Is it an Agent Server?"}
        raise Unreachable(f"{url} answered {status}.{advice.get(status, '')}", wait_seconds=wait_seconds) from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unreachable(f"{url} is out of reach ({describe_error(error)}).", wait_seconds=wait_seconds) from error
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise Unreachable(f"{url} does not answer like an Agent Server.", wait_seconds=wait_seconds) from error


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

    def require_answer(self) -> None:
        with reaching(self.url):
            client_for(self.url, self.api_key_variable).assistants.search(limit=1)

    def graphs(self) -> list[RemoteGraph]:
        with reaching(self.url):
            found = {row["graph_id"]: row for row in self._pages("/assistants/search", {})}
            return [
                RemoteGraph(storable(name)[:200], storable(row.get("description") or ""), row["assistant_id"])
                for name, row in sorted(found.items())
            ]

    def input_fields(self, graph: RemoteGraph) -> dict[str, str]:
        """Empty where the server cannot say."""
        with suppress(Unreachable), reaching(self.url):
            schemas = client_for(self.url, self.api_key_variable).assistants.get_schemas(graph.assistant_id)
            return field_types(to_json(schemas["input_schema"]))
        return {}

    def stops_after_a_node(self, graph_id: str) -> bool:
        """If it does so after its last node, the server lists that thread as idle. False where it cannot say."""
        with suppress(Unreachable), reaching(self.url):
            drawing: Any = client_for(self.url, self.api_key_variable).assistants.get_graph(graph_id)
            return any("after" in (node.get("metadata") or {}).get("__interrupt", "") for node in drawing["nodes"])
        return False

    def changed_since(self, since: datetime | None) -> Iterator[ThreadRow]:
        """Newest first. An update moves a row to the front, so paging may repeat a row but skips none."""
        with reaching(self.url):
            for row in map(_row, self._pages("/threads/search", {"sort_by": "updated_at", "sort_order": "desc"})):
                if since and row.updated_at < since:
                    return
                yield row

    def interrupted(self) -> Iterator[ThreadRow]:
        with reaching(self.url):
            yield from map(_row, self._pages("/threads/search", {"status": "interrupted"}))


def _row(row: dict[str, Any]) -> ThreadRow:
    metadata = row.get("metadata") or {}
    return ThreadRow(
        id=str(row["thread_id"]),
        graph_id="" if TRIAL in metadata else str(metadata.get("graph_id") or ""),
        updated_at=moment(row["updated_at"]),
        status=row["status"],
        hides_breakpoints="interrupts" not in row,
    )


def moment(text: str) -> datetime:
    parsed = datetime.fromisoformat(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)

"""Deleting a thread, with its runs and its checkpoints, on an Agent Server."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from langgraph_sdk.client import SyncLangGraphClient
from langgraph_sdk.errors import NotFoundError

from ...models import Server
from ..base import Busy, Unreachable
from .server import client_for, parse_time, raise_unreachable


def delete_thread(server: Server, thread_id: str, *, unused_since: datetime | None) -> None:
    """Delete a thread on its server, and return once the server no longer has it.

    Given `unused_since`, raise Busy and delete nothing if the thread is running or has changed after that.
    """
    client = client_for(server.url, server.api_key_variable)
    try:
        with raise_unreachable(server.url):
            _delete(client, thread_id, unused_since, server.url)
    except Unreachable as failure:
        with suppress(Unreachable), raise_unreachable(server.url):
            client.assistants.search(limit=1)
            failure.is_alone = True
        raise


def _delete(client: SyncLangGraphClient, thread_id: str, unused_since: datetime | None, url: str) -> None:
    row = _find(client, thread_id)
    if row is None:
        return
    if unused_since and (row["status"] == "busy" or parse_time(row["updated_at"]) > unused_since):
        raise Busy
    # A server with its own auth answers 404 to a key that may not delete, so only a second look is proof.
    with suppress(NotFoundError):
        client.threads.delete(thread_id)
    if _find(client, thread_id) is not None:
        raise Unreachable(f"{url} did not delete it. Check that its API key may delete threads.")


def _find(client: SyncLangGraphClient, thread_id: str) -> Any:
    try:
        return client.threads.get(thread_id)
    except NotFoundError:
        client.assistants.search(limit=1)  # A gateway whose server has stopped answers 404 to this too.
        return None

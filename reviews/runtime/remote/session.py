"""The requests about one thread of an Agent Server, with every failure turned into one that operations know."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count, pairwise
from typing import Any

import httpx
from django.conf import settings
from langgraph_sdk.errors import NotFoundError

from ...core import turns
from ...domain.steps import USUAL_STEP_LIMIT
from ...domain.values import JsonObject, to_json
from ...domain.words import shorten
from ...models import Trouble
from .. import draining
from ..base import Busy, Drained, Gone, RunFailed, Unreachable
from . import runs
from .server import PAGE, REQUEST_SECONDS, AgentServer, Throttled, client_for, raise_unreachable
from .snapshots import error_in

# Long enough for a request whose reply was lost to have shown up among the runs.
_SETTLING_SECONDS = REQUEST_SECONDS / 2


def step_limit() -> int:
    return int(settings.MEREHAVEN_STEP_LIMIT or USUAL_STEP_LIMIT)


class Session:
    def __init__(
        self, server: AgentServer, graph_id: str, thread_id: str, given: JsonObject, assistant_id: str = ""
    ) -> None:
        self.server = server
        self.graph_id = graph_id
        self.assistant_id = assistant_id
        self.id = thread_id
        self.given = given
        """The `context` and `configurable` with which the thread was started here."""
        self.client = client_for(server.url, server.api_key_variable)

    @contextmanager
    def translate_server_errors(self) -> Iterator[None]:
        try:
            with turns.waiting(), raise_unreachable(self.server.url, wait_seconds=_SETTLING_SECONDS):
                yield
        except Throttled:
            raise
        except Unreachable as failure:
            if failure.__cause__ is not None:  # A request failed. Is it this thread, or the whole server?
                with turns.waiting(), suppress(Unreachable):
                    self.server.require_answer()
                    failure.is_alone = True
            raise

    @contextmanager
    def translate_errors(self) -> Iterator[None]:
        with self.translate_server_errors():
            try:
                yield
            except NotFoundError:
                if self._is_deleted():
                    raise Gone from None
                cause = f"{self.server.url} has this thread, but cannot find its graph or its assistant."
                raise Unreachable(cause, wait_seconds=10) from None

    def _is_deleted(self) -> bool:
        """Whether the thread is gone. A 404 may also mean a dropped graph, or a gateway whose server has stopped."""
        self.client.assistants.search(limit=1)
        try:
            self.client.threads.get(self.id)
        except NotFoundError:
            return True
        return False

    def create(self, **metadata: str) -> None:
        with self.translate_server_errors():
            self.client.threads.create(
                thread_id=self.id, if_exists="do_nothing", graph_id=self.graph_id, metadata=metadata
            )

    def snapshot(self) -> Any:
        return self.client.threads.get_state(self.id, subgraphs=True)

    def assistant(self) -> str:
        """The thread's own assistant. A resume through another graph reports success and destroys the pause."""
        metadata = self.client.threads.get(self.id)["metadata"] or {}
        return str(metadata.get("assistant_id") or self.assistant_id or self.graph_id)

    def runs(self) -> Iterator[Any]:
        for offset in count(0, PAGE):
            page = self.client.runs.list(self.id, limit=PAGE, offset=offset)
            yield from page
            if len(page) < PAGE:
                return

    @cached_property
    def graph_json(self) -> Any:
        return self.client.assistants.get_graph(self.assistant())

    @cached_property
    def options(self) -> dict[str, Any]:
        return runs.options_of(self.runs()) | self.given

    def breakpoints(self, side: str) -> set[str]:
        """The root graph's nodes that it stops "before" or "after". A run's own list replaces the graph's."""
        own = self.options[f"interrupt_{side}"]
        nodes = [node for node in self.graph_json["nodes"] if not str(node["id"]).startswith("__")]
        if own:
            return {node["id"] for node in nodes if own in ("*", ["*"]) or node["id"] in own}
        return {node["id"] for node in nodes if side in (node.get("metadata") or {}).get("__interrupt", "")}

    def stops_between(self, ran: Collection[str], due: Collection[str]) -> bool:
        return bool(self.breakpoints("after") & set(ran) or self.breakpoints("before") & set(due))

    def just_ran(self) -> list[str]:
        """The nodes of the root graph's latest step."""
        history: Any = self.client.threads.get_history(self.id, limit=10)
        for newer, older in pairwise(history):
            if (newer.get("metadata") or {}).get("source") == "loop":
                return list(dict.fromkeys([task["name"] for task in older["tasks"]] or older["next"]))
        return []

    def run(self, tag: str, **what: Any) -> None:
        """Start a run, and wait until it has ended."""
        if not what.keys() & {"input", "command"}:
            # Aegra refuses a run with no input unless it names a checkpoint. An empty one means the latest,
            # whereas an id would replay.
            what["checkpoint"] = {}
        with self.translate_errors():
            arguments = runs.arguments_for(self.options, tag=tag, step_limit=step_limit())
            try:
                run = self.client.runs.create(
                    self.id, self.assistant(), multitask_strategy="reject", durability="sync", **arguments | what
                )
            except httpx.HTTPStatusError as error:
                status = error.response.status_code
                if status in (400, 409) and self.client.threads.get(self.id)["status"] == "busy":
                    raise Busy from None
                if status in (400, 422):
                    reason = shorten(to_json(error.response.text), 300)
                    raise RunFailed(Trouble.RAISED, f"The server refused the run with {status}: {reason}") from None
                raise
            self.wait_for(run)

    def wait_for(self, run: Any) -> None:
        limit = settings.MEREHAVEN_TIME_LIMIT_SECONDS
        give_up_at = time.monotonic() + limit
        pause = 0.02
        while run["status"] in runs.UNDER_WAY:
            if draining.is_draining():  # It goes on without us, and the next worker finds it by its tag.
                raise Drained
            if time.monotonic() > give_up_at:
                raise Unreachable(f"The run is still going on the server after {limit} seconds.", wait_seconds=10)
            time.sleep(pause := min(pause * 1.3, 1))
            run = self.client.runs.get(self.id, run["run_id"])
        if not runs.has_failed(run):
            return
        if run["status"] == "interrupted":
            raise RunFailed(Trouble.RAISED, "The run was cancelled on the server.")
        cause = error_in(self.client.threads.get(self.id), self.snapshot(), run)
        raise RunFailed(Trouble.STEP_LIMIT if "GraphRecursionError" in cause else Trouble.RAISED, cause)

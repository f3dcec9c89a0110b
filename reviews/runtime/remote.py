"""Running a thread that lives on an Agent Server.

No server delivers exactly once, so every run of ours carries a tag. After a lost reply the tag is
looked for among the thread's runs, and nothing is sent again unless it is absent.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any
from uuid import uuid4

import httpx
from django.conf import settings
from langgraph_sdk.errors import NotFoundError

from ..domain.threads import Attempt, Checkpoint, Edge, Interrupt, Proceed, Resume, ThreadState
from ..domain.values import Json, JsonObject, same, to_json
from ..domain.words import shorten
from ..models import Trouble
from . import database
from .base import Busy, Gone, RunFailed, Unreachable, run_lock
from .remote_snapshots import error_in, position_of, to_checkpoint, to_state
from .server import PAGE, REQUEST_SECONDS, TRIAL, AgentServer, client_for, moment, reaching

_TAG = "merehaven"
_UNDER_WAY = ("pending", "running")
_FAILED = ("error", "timeout")
# Long enough for a request whose reply was lost to have shown up among the runs.
_SETTLING_SECONDS = REQUEST_SECONDS / 2


@dataclass(frozen=True)
class Remote:
    url: str
    api_key_variable: str
    graph_id: str

    @contextmanager
    def lock(self, thread_id: str) -> Iterator["RemoteThread"]:
        """The lock keeps our own workers apart. The server's other clients know nothing of it."""
        with database.borrow(lock=run_lock(thread_id, self.url)):
            yield RemoteThread(self, thread_id)

    @contextmanager
    def read(self, thread_id: str) -> Iterator["RemoteThread"]:
        yield RemoteThread(self, thread_id)

    def trial(self, value: Json) -> ThreadState:
        return RemoteThread(self, str(uuid4())).trial(value)


class RemoteThread:
    def __init__(self, agent: Remote, thread_id: str) -> None:
        self._agent, self._id = agent, thread_id
        self._client = client_for(agent.url, agent.api_key_variable)

    def tokens_used(self) -> dict[tuple[str, str], int]:
        """Its models are called on its own server, out of our sight."""
        return {}

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            with reaching(self._agent.url, wait_seconds=_SETTLING_SECONDS):
                yield
        except Unreachable as failure:
            if failure.__cause__ is not None:  # A request failed. Is it this thread, or the whole server?
                with suppress(Unreachable):
                    AgentServer(self._agent.url, self._agent.api_key_variable).require_answer()
                    failure.is_alone = True
            raise

    @contextmanager
    def _asking(self) -> Iterator[None]:
        with self._reaching():
            try:
                yield
            except NotFoundError:
                if self._is_deleted():
                    raise Gone from None
                cause = f"{self._agent.url} has this thread, but cannot find its graph or its assistant."
                raise Unreachable(cause, wait_seconds=10) from None

    def _is_deleted(self) -> bool:
        """A 404 may also mean that a deploy dropped the graph, or come from a gateway whose server has stopped."""
        self._client.assistants.search(limit=1)
        try:
            self._client.threads.get(self._id)
        except NotFoundError:
            return True
        return False

    def _snapshot(self) -> Any:
        return self._client.threads.get_state(self._id, subgraphs=True)

    def state(self) -> ThreadState:
        with self._asking():
            snapshot = self._snapshot()
            # Read second: a thread that is still running has a next step, and so resembles a breakpoint.
            thread: Any = self._client.threads.get(self._id)
            if thread["status"] == "busy":
                raise Busy
            state = to_state(snapshot, error_in(thread, snapshot) if thread["status"] == "error" else "")
            if state.breakpoint and position_of(self._snapshot()) != state.position:
                raise Busy
            return state

    def history(self, limit: int) -> list[Checkpoint]:
        with self._asking():
            return [to_checkpoint(entry) for entry in self._client.threads.get_history(self._id, limit=limit)][::-1]

    def edges(self) -> list[Edge]:
        with self._asking():
            drawing: Any = self._client.assistants.get_graph(self._assistant())
            return [Edge(str(e["source"]), str(e["target"]), bool(e.get("conditional"))) for e in drawing["edges"]]

    def _assistant(self) -> str:
        """The thread's own: a resume through another graph reports success and destroys the pause."""
        metadata = self._client.threads.get(self._id)["metadata"] or {}
        return str(metadata.get("assistant_id") or self._agent.graph_id)

    def _create(self, **metadata: str) -> None:
        with self._reaching():
            self._client.threads.create(
                thread_id=self._id, if_exists="do_nothing", graph_id=self._agent.graph_id, metadata=metadata
            )

    def _run(self, tag: str, **what: Any) -> None:
        # Aegra refuses a run with no input unless it names a checkpoint. An empty one means the latest,
        # whereas an id would replay.
        what = what or {"checkpoint": {}}
        with self._asking():
            try:
                run = self._client.runs.create(
                    self._id,
                    self._assistant(),
                    metadata={_TAG: tag},
                    config={"configurable": {_TAG: tag}, "recursion_limit": settings.MEREHAVEN_STEP_LIMIT},
                    multitask_strategy="reject",
                    durability="sync",
                    **what,
                )
            except httpx.HTTPStatusError as error:
                status = error.response.status_code
                if status in (400, 409) and self._client.threads.get(self._id)["status"] == "busy":
                    raise Busy from None
                if status in (400, 422):
                    reason = shorten(to_json(error.response.text), 300)
                    raise RunFailed(Trouble.RAISED, f"The server refused the run with {status}: {reason}") from None
                raise
            self._await(run)

    def _await(self, run: Any) -> None:
        limit = settings.MEREHAVEN_TIME_LIMIT_SECONDS
        give_up_at, pause = time.monotonic() + limit, 0.02
        while run["status"] in _UNDER_WAY:
            if time.monotonic() > give_up_at:
                raise Unreachable(f"The run is still going on the server after {limit} seconds.", wait_seconds=10)
            time.sleep(pause := min(pause * 1.3, 1))
            run = self._client.runs.get(self._id, run["run_id"])
        if run["status"] in _FAILED:
            cause = error_in(self._client.threads.get(self._id), self._snapshot(), run)
            raise RunFailed(Trouble.STEP_LIMIT if "GraphRecursionError" in cause else Trouble.RAISED, cause)

    def start(self, value: Json, *, tag: str) -> None:
        self._create()
        self._run(tag, input=value)

    def trial(self, value: Json) -> ThreadState:
        self._create(**{TRIAL: "true"})
        try:
            self._run("trial", input=value)
            return self.state()
        finally:
            with suppress(Unreachable), self._reaching():
                self._client.threads.delete(self._id)

    def reply(self, interrupt: Interrupt, reply: Resume | Proceed, *, tag: str) -> None:
        if isinstance(reply, Resume):
            self._run(tag, command={"resume": {interrupt.id: reply.value}})
            return
        if reply.changes:
            with self._asking():
                approved = self._snapshot()["next"]
                if self._replace(reply.changes)["next"] != approved:
                    raise RunFailed(Trouble.RAISED, "The edit changed which step comes next, so that step was not run.")
        self._run(tag)

    def _replace(self, changes: Mapping[str, object]) -> Any:
        """Set state values exactly. Only reading back can show whether a key has a reducer."""
        self._client.threads.update_state(self._id, dict(changes))
        snapshot = self._snapshot()
        if merged := _differing(changes, snapshot["values"]):
            self._client.threads.update_state(self._id, {key: {"__overwrite__": changes[key]} for key in merged})
            snapshot = self._snapshot()
        if wrong := _differing(changes, snapshot["values"]):
            raise RunFailed(Trouble.RAISED, f"The server would not set “{wrong[0]}” to the edited value.")
        return snapshot

    def settle(self, attempt: Attempt) -> bool:
        identity = attempt.tag.partition("/")[0]
        try:
            with self._asking():
                ours = [run for run in self._runs() if _tag_of(run).partition("/")[0] == identity]
                if not ours:
                    return False
                latest = max(ours, key=lambda run: moment(run["created_at"]))
                if latest["status"] not in _FAILED or _tag_of(latest) == attempt.tag:
                    self._await(latest)
                    return True
        except Gone:
            if attempt.position:
                raise
            return False
        # That failure has been seen, and a person has asked for another try.
        self.carry_on(tag=attempt.tag)
        return True

    def _runs(self) -> Iterator[Any]:
        for offset in count(0, PAGE):
            page = self._client.runs.list(self._id, limit=PAGE, offset=offset)
            yield from page
            if len(page) < PAGE:
                return

    def carry_on(self, *, tag: str) -> None:
        if self.state().error:  # Which is never reported beside a breakpoint.
            self._run(tag)

    def ask_again(self, *, tag: str) -> None:
        with self._asking():
            if not any(found.is_stuck for found in self.state().interrupts):
                cause = "Asking again would repeat work that has finished. Retry or cancel instead."
                raise RunFailed(Trouble.RAISED, cause)
            # Aegra takes an update of nothing for a read, unless it says where it applies.
            root: Any = {"checkpoint_ns": ""}
            self._client.threads.update_state(self._id, None, checkpoint=root)
        self._run(tag)

    def fork(self, source_thread_id: str, checkpoint_id: str, changes: JsonObject, *, tag: str) -> None:
        source = RemoteThread(self._agent, source_thread_id)
        history = source.history(1000)
        index = next(index for index, entry in enumerate(history) if entry.id == checkpoint_id)
        writers = set(history[index - 1].next) if index else set()
        if len(writers) != 1:
            raise RunFailed(Trouble.RAISED, "A remote thread can be forked only after a step of a single node.")
        with source._asking():
            self._create(assistant_id=source._assistant())
        with self._asking():
            if not position_of(self._snapshot()):
                self._client.threads.update_state(self._id, history[index].values | changes, as_node=writers.pop())
            drawing: Any = self._client.assistants.get_graph(self._assistant())
            stops = {node["id"]: (node.get("metadata") or {}).get("__interrupt", "") for node in drawing["nodes"]}
            before = any("before" in stops.get(node, "") for node in self._snapshot()["next"])
            after = any("after" in stops.get(node, "") for node in history[index - 1].next)
        if not (before or after):
            self._run(tag)


def _differing(wanted: Mapping[str, object], values: JsonObject) -> list[str]:
    return [key for key, value in wanted.items() if not same(to_json(value), to_json(values.get(key)))]


def _tag_of(run: Any) -> str:
    """`langgraph dev` keeps a run's metadata, and Aegra its config."""
    configurable = (run.get("config") or {}).get("configurable") or {}
    return str((run.get("metadata") or {}).get(_TAG) or configurable.get(_TAG) or "")

"""Running a graph under the guard that hosted graphs have, so that an answer reaches only what was shown."""

import copy
import functools
from collections import defaultdict
from concurrent.futures import Future
from datetime import datetime
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph import types

from ..domain.agent_settings import AgentSettings
from ..domain.reasking import Shown
from ..domain.steps import EFFECT, RunTerms
from ..domain.values import JsonObject
from ..replies import Terms
from ..runner.graphs.tool_calls import keep_calls_apart
from ..runner.guard import executors, hooks
from ..runner.guard.cache import GuardedCache
from ..runner.guard.notes import Note
from ..runner.guard.run import GUARD, Guard, Paused
from .access import Access, Graph
from .pauses import innermost_tasks, questions_in
from .record import Position

T = TypeVar("T")


@functools.cache
def install() -> None:
    """Hook into LangGraph for the whole process. Outside a reviewed graph's run, each hook does nothing."""
    keep_calls_apart()
    hooks.install()
    executors.install()


def _done(value: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(value)
    return future


def notes_of(position: Position) -> dict[str, Note]:
    return {task_id: Note(**note) for task_id, note in position.record.notes.items()}


class GuardedRun:
    """One run of one thread. The guard's notes are kept in memory, for the caller to save when it comes to rest."""

    def __init__(self, access: Access, terms: RunTerms, paused: Paused) -> None:
        self._notes: defaultdict[str, dict[str, Note]] = defaultdict(dict)
        self.graph: Graph = copy.copy(access.graph)
        effects = {action for node in self.graph.nodes.values() if (action := (node.metadata or {}).get(EFFECT))}
        self.guard = Guard(terms, paused, self._keep, access.saver.serde, lambda: _done(False), effects)
        self.graph.cache = self.graph.cache and GuardedCache(self.graph.cache, self.guard)

    @classmethod
    def on_new_input(cls, access: Access) -> "GuardedRun":
        return cls(access, RunTerms(), Paused())

    @classmethod
    def resuming(cls, access: Access, position: Position, terms: Terms, *, is_at_breakpoint: bool) -> "GuardedRun":
        settings = AgentSettings(repeatable=terms.repeatable, ignored_fields=terms.ignored_fields)
        shown = {
            pause_id: Shown(asked.payload, asked.at, asked.terms.arguments, asked.terms.is_bare)
            for pause_id, asked in position.record.asked.items()
            if asked.terms
        }
        run_terms = RunTerms(settings=settings, is_acting=True, shown=shown)
        return cls(access, run_terms, _paused(position, is_at_breakpoint))

    def _keep(self, checkpoint_id: str, task_id: str, note: Note) -> Future[None]:
        self._notes[checkpoint_id][task_id] = note
        return _done(None)

    def config(self, given: RunnableConfig, metadata: dict[str, str]) -> RunnableConfig:
        configurable = {**given.get("configurable", {}), GUARD: self.guard}
        return {**given, "configurable": configurable, "metadata": {**given.get("metadata", {}), **metadata}}

    def require_not_stopped(self) -> None:
        if self.guard.stopped_by:  # A node has caught it.
            raise self.guard.stopped_by

    def failed_calls(self) -> list[JsonObject]:
        """The tool calls that began in this run, and raised."""
        begun = [note.begun for notes in self._notes.values() for note in notes.values() if note.begun]
        return [call for step in begun if step["error"] for call in step["calls"]]

    def notes_at(self, position: Position) -> dict[str, dict[str, Any]]:
        """The notes to save with the position at which the run has ended."""
        made = self._notes[position.checkpoint_id]
        return position.record.notes | {task_id: note.as_dict() | {"set_aside": None} for task_id, note in made.items()}


def _paused(position: Position, is_at_breakpoint: bool) -> Paused:
    snapshot = position.snapshot
    notes = notes_of(position)
    tasks = [*snapshot.tasks, *(task for _, task in innermost_tasks(snapshot))]
    # A thread that paused before it had the adapter has no notes.
    asked_by = {task.id: [each.id for each in task.interrupts] for task in tasks}
    return Paused(
        checkpoint_at=datetime.fromisoformat(snapshot.created_at or ""),
        waiting={
            each.id: types.Interrupt(each.raw, each.id, response_schema=each.response_schema)
            for each in questions_in(snapshot, notes)
        },
        asked_by=asked_by | {task_id: note.paused_on for task_id, note in notes.items() if note.paused_on},
        notes=notes,
        is_at_breakpoint=is_at_breakpoint,
    )

"""One run of one LangGraph task: a node, a tool call or a `@task`."""

import asyncio
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from langgraph._internal._constants import (
    CONF,
    CONFIG_KEY_CHECKPOINT_MAP,
    CONFIG_KEY_CHECKPOINT_NS,
    CONFIG_KEY_RUNTIME,
    CONFIG_KEY_SCRATCHPAD,
    RETURN,
)
from langgraph._internal._runnable import RunnableCallable, RunnableSeq
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt, PregelExecutableTask, _interrupt_id

from ...domain.proposals import Action
from ...domain.steps import Finding, UnfinishedStep
from ...domain.values import to_json
from ...gate.asking import KEY_LISTENER
from . import kinds
from .notes import Note
from .replies import Replies
from .run import Guard
from .stopping import Abort, GatedCall, Halt, MayHaveBegun, NoLongerAsks

CURRENT: ContextVar["Step | None"] = ContextVar("merehaven_step", default=None)
"""The innermost step whose code is running."""

Waits = list[Future[None]]
"""What must be done before the task goes on. Sync and async callers wait in their own ways."""


class Step:
    def __init__(self, task: PregelExecutableTask, guard: Guard, parent: "Step | None") -> None:
        self.task = task
        self.guard = guard
        self.parent = parent
        self.lock = threading.RLock()
        self.began_at = datetime.now(UTC)
        self.uuids: set[str] = set()
        self.earlier = guard.paused.notes.get(task.id, Note())
        """What its last run left."""
        self.replies = Replies(self.earlier.replies)
        self._note = Note(begun=self.earlier.begun, parents=[each.task.id for each in self._parents()])
        self._started: Counter[str] = Counter()
        self._ended: Future[None] = Future()
        self._is_recorded = False
        self._is_repeatable: bool = bool(parent and parent._is_repeatable) or kinds.is_declared_repeatable(
            task, guard.terms.settings.repeatable
        )
        self._owed = {each for each in guard.paused.asked_by.get(task.id, ()) if each in guard.paused.waiting}
        """The live interrupts that it must come to again."""

    def _parents(self) -> Iterator["Step"]:
        step = self.parent
        while step:
            yield step
            step = step.parent

    @property
    def has_yet_to_ask(self) -> bool:
        return bool(self._owed - self.guard.reached)

    def stand_in(self) -> PregelExecutableTask | None:
        """A task that gives this one's result without running its code, if there is such a result.

        Raises GraphInterrupt for a task whose question has no answer yet. LangGraph would run it again, for nothing.
        """
        found = self.guard.terms.findings.get((self.earlier.begun or {}).get("attempt", ""))
        if found and found.finding is Finding.ACTED:
            self._settle_questions()
            output = kinds.output_for(self.task, found.result)
            writers = self.task.proc.steps[1:] if isinstance(self.task.proc, RunnableSeq) else []
            return replace(self.task, proc=RunnableSeq(RunnableCallable(lambda _: output), *writers))
        if self.guard.terms.waives_questions and (writes := self.earlier.set_aside) is not None:
            self._settle_questions()
            return replace(self.task, proc=RunnableCallable(lambda _: self._write(writes)))
        configurable = self.task.config[CONF]
        unanswered = len(configurable[CONFIG_KEY_SCRATCHPAD].resume)
        asked = self.guard.paused.waiting.get(_interrupt_id(configurable[CONFIG_KEY_CHECKPOINT_NS], unanswered))
        if asked and asked.id not in self.guard.paused.afresh:
            self.guard.reached.add(asked.id)
            raise GraphInterrupt((asked,))
        return None

    def _settle_questions(self) -> None:
        self.guard.reached.update(self._owed)
        self.guard.given.update(self._owed)
        self._keep_from_cache()

    def _write(self, writes: Sequence[tuple[str, Any]]) -> object:
        self.task.writes.extend((channel, value) for channel, value in writes)
        return dict(writes).get(RETURN)

    def begin(self) -> Waits:
        """Raises a Halt if the task may not start. Under an approval, first records that it has begun."""
        guard, task = self.guard, self.task
        if guard.halt:
            raise guard.halt
        if task.name in guard.terms.gated.nodes:
            raise self.halt(GatedCall(task.name))
        if self.parent and not self._owed and not kinds.only_holds_steps(self.parent.task):
            self.parent.admit(task.name)
        if not guard.terms.is_acting:
            return []
        self._siblings[task.id] = self._ended
        if self._is_repeatable or kinds.never_acts(task) or kinds.only_holds_steps(task):
            return []
        self._is_recorded = True
        configurable = task.config[CONF]
        configurable[KEY_LISTENER] = self._take_key
        # Draining a subgraph that this node calls would cut the node itself short.
        configurable[CONFIG_KEY_RUNTIME] = configurable[CONFIG_KEY_RUNTIME].override(control=None)
        self.note_changes(begun=self._described().as_json())
        return [self._save(replace(self.earlier, begun=self._note.begun, parents=self._note.parents, paused_on=[]))]

    def require_first_start(self) -> None:
        """Call once the start is recorded, so that a person's finding has something to name."""
        if self._is_recorded and self.guard.terms.is_unrecorded:
            raise MayHaveBegun

    @property
    def _siblings(self) -> dict[str, Future[None]]:
        return self.guard.running.setdefault(self.parent.task.id if self.parent else "", {})

    def _described(self) -> UnfinishedStep:
        return UnfinishedStep(
            attempt=uuid4().hex,
            node=to_json(self.task.name),
            calls=[Action(name=to_json(c["name"]), args=to_json(c["args"])) for c in kinds.tool_calls_of(self.task)],
            inside=[to_json(each.task.name) for each in self._parents() if each._is_recorded],
            gives=kinds.what_it_gives(self.task),
            state_keys=kinds.state_keys_of(self.task),
        )

    def admit(self, name: str) -> None:
        """Count a tool or a task that this step starts. Before its question, only those of its last run may."""
        if self.guard.halt:
            raise Abort(self.guard.halt)
        with self.lock:
            self._started[name] += 1
            before = self.earlier.started
            if before is None and any(_is_per_call(self.guard.paused.waiting[each]) for each in self._owed):
                before = {}  # It paused under a release that kept no notes, and this middleware starts nothing first.
            if before is not None and self._started[name] > before.get(name, 0):
                self.require_question()

    def require_question(self) -> None:
        if self.has_yet_to_ask:
            raise Abort(self.halt(NoLongerAsks(self.task.name)))

    def halt(self, halt: Halt) -> Halt:
        self.guard.halt = self.guard.halt or halt
        return self.guard.halt

    def take_answer(self, interrupt_id: str, *, gate_action: str) -> None:
        self.guard.given.add(interrupt_id)
        self._keep_from_cache()
        if gate_action in self.guard.effects:  # Another node acts on this answer, and that one holds the key.
            self._take_key()

    def _keep_from_cache(self) -> None:
        for step in (self, *self._parents()):
            object.__setattr__(step.task, "cache_key", None)

    def _take_key(self) -> None:
        """A step that holds the gate's idempotency key may run again, so its start is struck from the record."""
        step = CURRENT.get()
        if step and step._is_recorded:
            step._is_recorded = False
            step.note_changes(begun=None)
            saved = step._save(replace(step.earlier, begun=None))
            with suppress(RuntimeError):  # The event loop cannot wait for its own write.
                asyncio.get_running_loop()
                return
            saved.result()

    def note_changes(self, **changes: Any) -> None:
        self._note = replace(self._note, **changes)

    def finish(self) -> None:
        """Raises NoLongerAsks if the task has run to its end without its question."""
        if self.has_yet_to_ask:
            self.note_changes(set_aside=list(self.task.writes))
            raise self.halt(NoLongerAsks(self.task.name))

    def pause(self, asked: Sequence[Interrupt]) -> Waits:
        answered = self._owed & self.guard.terms.shown.keys()
        self.note_changes(
            paused_on=[each.id for each in asked],
            withheld=sorted(answered - self.guard.given),
            replies=self.replies.to_keep(),
            started=dict(self._started | Counter(self.earlier.started)),
        )
        return [self._save(self._note)]

    def stop_unasked(self) -> Waits:
        """The task still waits at its old question, and has not been cut short."""
        if not self.has_yet_to_ask:
            return []
        unasked = sorted(self._owed - self.guard.reached)
        return [self._save(replace(self.earlier, paused_on=unasked, unasked=unasked, set_aside=self._note.set_aside))]

    def fail(self) -> Waits:
        """LangGraph cancels the siblings of a task that raises. Under an approval, they are left to finish first."""
        self.end()
        return list(self._siblings.values())

    def end(self) -> None:
        if self._siblings.pop(self.task.id, None) and not self._ended.done():
            self._ended.set_result(None)

    def _save(self, note: Note) -> Future[None]:
        return self.guard.save_note(self.task.config[CONF][CONFIG_KEY_CHECKPOINT_MAP][""], self.task.id, note)


def _is_per_call(asked: Interrupt) -> bool:
    return isinstance(asked.value, dict) and asked.value.get("type") == "tool_approval"

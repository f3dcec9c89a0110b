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
    RESUME,
)
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt, PregelExecutableTask, _interrupt_id

from ...domain.errors import describe_error
from ...domain.proposals import Action
from ...domain.reasking import Rerun, Shown, changed_fields
from ...domain.steps import KEY_LISTENER, Finding, UnfinishedStep
from ...domain.values import Json, to_json
from . import kinds
from .exceptions import Abort, GatedCall, GuardStop, MayHaveBegun, NoLongerAsks
from .notes import Note
from .replies import Replies
from .run import Guard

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
        self.replies = Replies(self.earlier.replies, guard.serde)
        self.has_had_an_answer = False
        self.failed_calls: dict[str, str] = {}
        """By digest: the error of each tool call that may have acted."""
        self._note = Note(begun=self.earlier.begun, parents=[each.task.id for each in self._parents()])
        self._started: Counter[str] = Counter()
        self._ended: Future[None] = Future()
        self.is_recorded = False
        """Whether its start is on record, so that it cannot run again by itself."""
        self._is_repeatable: bool = bool(parent and parent._is_repeatable) or kinds.is_declared_repeatable(
            task, guard.terms.settings.repeatable
        )
        self._must_ask = {each for each in guard.paused.asked_by.get(task.id, ()) if each in guard.paused.waiting}
        """The live interrupts that it must come to again."""

    def _parents(self) -> Iterator["Step"]:
        step = self.parent
        while step:
            yield step
            step = step.parent

    @property
    def has_yet_to_ask(self) -> bool:
        return bool(self._must_ask - self.guard.reached)

    @property
    def shown_inside(self) -> Shown | None:
        """A request that has been answered, and that this step or one inside it has yet to ask again."""
        shown = self.guard.terms.shown
        return next((shown[each] for each in self._must_ask - self.guard.reached if each in shown), None)

    def changed_fields(self, shown: Shown, asked: Json) -> list[str]:
        """List the fields in which this run's request differs from the one that was shown."""
        steps = [self, *self._parents()]
        uuids = {each for step in steps for each in step.uuids}
        rerun = Rerun(self.guard.paused.checkpoint_at or shown.at, steps[-1].began_at, datetime.now(UTC), uuids)
        return changed_fields(shown, asked, rerun, ignored=self.guard.terms.settings.ignored_fields)

    def keep_waiting_if_unanswered(self) -> None:
        """Pause again at once if no question of this task has an answer. LangGraph would run it for nothing."""
        paused = self.guard.paused
        configurable = self.task.config[CONF]
        answers = len(configurable[CONFIG_KEY_SCRATCHPAD].resume)
        own = _interrupt_id(configurable[CONFIG_KEY_CHECKPOINT_NS], answers)
        if own in paused.waiting and own not in paused.afresh:
            unanswered = {own}
        else:
            unanswered = self._must_ask if self._only_waits_inside() else set()
        if unanswered and not self.found_to_have_acted():
            self.guard.reached.update(unanswered)
            raise GraphInterrupt(tuple(paused.waiting[each] for each in sorted(unanswered)))

    def _only_waits_inside(self) -> bool:
        """Whether it paused for the tasks or subgraphs that it calls, and none of those can go on."""
        paused = self.guard.paused
        terms = self.guard.terms
        if self.earlier.question or not self.earlier.paused_on or paused.is_at_breakpoint or terms.waives_questions:
            return False
        asked = {each for task_id in (self.task.id, *self._inner_notes()) for each in paused.asked_by.get(task_id, ())}
        return asked.isdisjoint([*terms.shown, *paused.afresh])

    def found_to_have_acted(self) -> UnfinishedStep | None:
        """A person's finding that this task's last attempt acted, if there is one."""
        found = self.guard.terms.findings.get((self.earlier.begun or {}).get("attempt", ""))
        return found if found and found.finding is Finding.ACTED else None

    def _inner_notes(self) -> dict[str, Note]:
        return {task_id: note for task_id, note in self.guard.paused.notes.items() if self.task.id in note.parents}

    def settle_questions(self) -> None:
        """Mark the task's questions as answered, because its code will not run."""
        self.guard.reached.update(self._must_ask)
        self.guard.given.update(self._must_ask)
        self._keep_from_cache()

    def give_up_inner_questions(self, changed: list[str]) -> None:
        """Clear the notes of the tasks that paused in its subgraph, which is starting afresh without them."""
        self.note_changes(changed=changed)
        for task_id, note in self._inner_notes().items():
            if self._must_ask.intersection(note.paused_on):
                self._save(Note(), task_id)

    def begin(self) -> Waits:
        """Start the task, recording that first if it is under an approval. Raises GuardStop if it may not start."""
        guard = self.guard
        task = self.task
        if guard.stopped_by:
            raise guard.stopped_by
        if task.name in guard.terms.gated.nodes:
            raise self.stop_run(GatedCall(task.name))
        if self.parent and not self._must_ask and not kinds.only_holds_steps(self.parent.task):
            self.parent.count_start(task.name)
        if not guard.terms.is_acting:
            return []
        self._siblings[task.id] = self._ended
        if self._is_repeatable or self._was_only_refused() or kinds.never_acts(task) or kinds.only_holds_steps(task):
            return []
        self.is_recorded = True
        configurable = task.config[CONF]
        configurable[KEY_LISTENER] = self._take_key
        # Draining a subgraph that this node calls would cut the node itself short.
        configurable[CONFIG_KEY_RUNTIME] = configurable[CONFIG_KEY_RUNTIME].override(control=None)
        attempts = [each._note.begun["attempt"] for each in self._parents() if each._note.begun]
        self.note_changes(begun=self._described().as_json(), within=attempts)
        return [self._save_start()]

    def _was_only_refused(self) -> bool:
        """Whether its one answer is a rejection, so that it has nothing to act on although a step beside it has."""
        earlier = self.earlier
        return earlier.question in self.guard.terms.refused and not earlier.follows_an_answer

    def _save_start(self) -> Future[None]:
        """Save that the task has begun. The rest of the earlier note is kept, in case this run is cut short."""
        started = {name: getattr(self._note, name) for name in ("begun", "parents", "within")}
        return self._save(replace(self.earlier, **started, paused_on=[], is_at_breakpoint=False))

    def require_first_start(self) -> None:
        """Stop the run if the task may have run unrecorded. Call it after `begin`, so a finding can name it."""
        if self.is_recorded and self.guard.terms.is_unrecorded:
            raise MayHaveBegun

    @property
    def _siblings(self) -> dict[str, Future[None]]:
        return self.guard.running.setdefault(self.parent.task.id if self.parent else "", {})

    def _described(self) -> UnfinishedStep:
        return UnfinishedStep(
            attempt=uuid4().hex,
            node=to_json(self.task.name),
            calls=[Action(name=to_json(c["name"]), args=to_json(c["args"])) for c in kinds.tool_calls_of(self.task)],
            inside=[to_json(each.task.name) for each in self._parents() if each.is_recorded],
            gives=kinds.what_it_gives(self.task),
            state_keys=kinds.state_keys_of(self.task),
            destinations=kinds.destinations_of(self.task),
        )

    def count_start(self, name: str) -> None:
        """Count a tool or a task that this step starts. Before its question, only those of its last run may."""
        if self.guard.stopped_by:
            raise Abort(self.guard.stopped_by)
        with self.lock:
            self._started[name] += 1
            before = self.earlier.started
            if before is None and any(_is_per_call(self.guard.paused.waiting[each]) for each in self._must_ask):
                before = {}  # It paused under a release that kept no notes, and this middleware starts nothing first.
            if before is not None and self._started[name] > before.get(name, 0):
                self.require_question()

    def require_question(self) -> None:
        if self.has_yet_to_ask:
            raise Abort(self.stop_run(NoLongerAsks(self.task.name)))

    def stop_run(self, reason: GuardStop) -> GuardStop:
        self.guard.stopped_by = self.guard.stopped_by or reason
        return self.guard.stopped_by

    def take_answer(self, interrupt_id: str, *, gate_action: str) -> None:
        self.guard.given.add(interrupt_id)
        self.has_had_an_answer = True
        self._keep_from_cache()
        if gate_action in self.guard.effects:  # Another node acts on this answer, and that one holds the key.
            self._take_key()

    def _keep_from_cache(self) -> None:
        for step in (self, *self._parents()):
            object.__setattr__(step.task, "cache_key", None)

    def _take_key(self) -> None:
        """Clear the record of the current step's start: it holds the gate's idempotency key, so may run again."""
        step = CURRENT.get()
        if step and step.is_recorded:
            step.is_recorded = False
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
            raise self.stop_run(NoLongerAsks(self.task.name, has_finished=not kinds.never_acts(self.task)))

    def pause(self, asked: Sequence[Interrupt]) -> Waits:
        answered = self._must_ask & self.guard.terms.shown.keys()
        self.note_changes(
            paused_on=[each.id for each in asked],
            is_at_breakpoint=not asked,
            withheld=sorted(answered - self.guard.given),
            replies=self.replies.to_keep(),
            started=dict(self._started | Counter(self.earlier.started)),
        )
        return [self._save(self._note)]

    def stop_unasked(self) -> Waits:
        """Note that the task skipped its question. It still waits there, and has not been cut short."""
        if not self.has_yet_to_ask:
            return []
        unasked = sorted(self._must_ask - self.guard.reached)
        return [self._save(replace(self.earlier, paused_on=unasked, unasked=unasked, set_aside=self._note.set_aside))]

    def fail(self, error: Exception) -> Waits:
        """Record the task's error. Under an approval, wait for its siblings, which LangGraph would cancel."""
        # If it was a conditional edge that raised, the node's writes would have it taken for finished, with no route.
        answers = [write for write in self.task.writes if write[0] == RESUME]
        self.task.writes.clear()
        self.task.writes.extend(answers)
        self.end()
        if not (self.is_recorded and self._note.begun):
            return list(self._siblings.values())
        self.note_changes(begun=self._note.begun | {"error": describe_error(error)})
        return [self._save_start(), *self._siblings.values()]

    def end(self) -> None:
        if self._siblings.pop(self.task.id, None) and not self._ended.done():
            self._ended.set_result(None)

    def _save(self, note: Note, task_id: str = "") -> Future[None]:
        checkpoint_id = self.task.config[CONF][CONFIG_KEY_CHECKPOINT_MAP][""]
        return self.guard.save_note(checkpoint_id, task_id or self.task.id, note)


def _is_per_call(asked: Interrupt) -> bool:
    return isinstance(asked.value, dict) and asked.value.get("type") == "tool_approval"

"""Running a thread that lives on an Agent Server.

No server delivers exactly once, so every run of ours carries a tag. After a lost reply the tag is
looked for among the thread's runs, and nothing is sent again unless it is absent.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import Any

import httpx
from django.utils import timezone

from ...domain.reasking import Rerun, changed_fields, new_uuids
from ...domain.schemas import ANY, inlined
from ...domain.steps import Finding, Gated, RunTerms, UnfinishedStep
from ...domain.threads import Checkpoint, Edge, Interrupt, Proceed, Resume, RunAttempt, ThreadState
from ...domain.values import Json, JsonObject, to_json
from ...models import Trouble
from ...runner import supersteps
from ..base import Busy, Gone, QuestionPassedBy, RunFailed, Unreachable
from . import runs, state_edits, steps
from .runs import CHECK
from .server import TRIAL, AgentServer
from .session import Session, step_limit
from .snapshots import (
    MAY_BE_CUT_SHORT,
    SERVER_MAY_REPEAT,
    error_in,
    first_questions,
    position_of,
    to_checkpoint,
    to_superstep,
)


class RemoteThread:
    def __init__(
        self, server: AgentServer, graph_id: str, thread_id: str, given: JsonObject, assistant_id: str = ""
    ) -> None:
        self._session = Session(server, graph_id, thread_id, given, assistant_id)
        self._terms = RunTerms()
        self._changed: dict[str, tuple[str, ...]] = {}
        """By interrupt id: the fields that made the latest reply withhold its answer."""

    def follow(self, terms: RunTerms) -> None:
        self._terms = terms
        self._changed = {}

    def tokens_used(self) -> dict[tuple[str, str], int]:
        """Count nothing: a remote agent's models are called on its own server."""
        return {}

    def state(self) -> ThreadState:
        session = self._session
        with session.translate_errors():
            snapshot = session.snapshot()
            # Read second: a thread that is still running has a next step, and so resembles a breakpoint.
            thread: Any = session.client.threads.get(session.id)
            if thread["status"] == "busy":
                raise Busy
            error = error_in(thread, snapshot) if thread["status"] == "error" else ""
            root = to_superstep(snapshot, has_failed=bool(error))
            if not root.has_begun and not error:
                root = self._at_breakpoint(root, snapshot)
            state = supersteps.to_state(root, position=position_of(snapshot), error=error)
            if state.breakpoint and position_of(session.snapshot()) != state.position:
                raise Busy
            return replace(
                state,
                interrupts=tuple(map(self._described, state.interrupts)),
                unfinished=self._unfinished(snapshot),
            )

    def _at_breakpoint(self, root: supersteps.Superstep, snapshot: Any) -> supersteps.Superstep:
        session = self._session
        # After an edit, a graph with no task left has had its review.
        has_just_ended = not root.tasks and (snapshot.get("metadata") or {}).get("source") == "loop"
        if not (root.tasks or (has_just_ended and session.breakpoints("after"))):
            return root
        after = [node for node in session.just_ran() if not node.startswith("__")]
        if not (root.tasks or session.stops_between(after, [])):
            return root
        return replace(root, after=after, state_keys=self._state_keys(), stops_at_end=not root.tasks)

    def _state_keys(self) -> dict[str, JsonObject]:
        """The schema of each key of the state. Empty where the server cannot say."""
        with suppress(httpx.HTTPStatusError, ValueError, LookupError):
            schema = to_json(self._session.client.assistants.get_schemas(self._session.assistant())["state_schema"])
            keys = inlined(schema or {}).get("properties", {})
            return {key: each or ANY for key, each in keys.items() if not key.startswith("_")}
        return {}

    def _described(self, interrupt: Interrupt) -> Interrupt:
        if interrupt.is_breakpoint:
            is_declared = self._session.stops_between(interrupt.after, [interrupt.node])
            return replace(interrupt, caveats=(SERVER_MAY_REPEAT,) if is_declared else (MAY_BE_CUT_SHORT,))
        changed = self._changed.get(interrupt.id)
        return replace(interrupt, withheld=(interrupt.id,), changed=changed) if changed else interrupt

    def _unfinished(self, snapshot: Any) -> tuple[UnfinishedStep, ...]:
        if not (self._terms.is_acting and snapshot["next"]):
            return ()
        run = runs.latest(self._session.runs())
        if not (run and runs.has_failed(run)) or self._step_left_behind():
            return ()
        repeatable = self._terms.settings.repeatable
        step = steps.unfinished_step(self._session, snapshot, run_id=run["run_id"], repeatable=repeatable)
        return (step,) if step else ()

    def history(self, limit: int) -> list[Checkpoint]:
        with self._session.translate_errors():
            entries = self._session.client.threads.get_history(self._session.id, limit=limit)
            return [to_checkpoint(entry) for entry in entries][::-1]

    def nodes_run(self, limit: int) -> tuple[str, ...]:
        """A checkpoint's `next` ran if a loop step follows it."""
        ran = [before.next for before, after in pairwise(self.history(limit)) if after.source == "loop"]
        return tuple(node for step in ran for node in dict.fromkeys(step) if not node.startswith("__"))

    def edges(self) -> list[Edge]:
        with self._session.translate_errors():
            edges = self._session.graph_json["edges"]
            return [Edge(str(e["source"]), str(e["target"]), bool(e.get("conditional"))) for e in edges]

    def start(self, value: Json, *, tag: str) -> None:
        self._session.create()
        self._session.run(tag, input=value)

    def trial(self, value: Json, gated: Gated) -> ThreadState:
        """Run a new thread one step at a time, so that it can be stopped before anything gated."""
        session = self._session
        session.create(**{TRIAL: "true"})
        try:
            session.run("trial", input=value, interrupt_before="*")
            for _ in range(step_limit()):
                state = self.state()
                with session.translate_errors():
                    snapshot = session.snapshot()
                    if not state.breakpoint or session.stops_between(state.breakpoint.after, snapshot["next"]):
                        return state
                    steps.require_ungated(session, snapshot, gated)
                session.run("trial", interrupt_before="*")
            raise RunFailed(Trouble.STEP_LIMIT, f"The run passed its limit of {step_limit()} steps.")
        finally:
            with suppress(Unreachable), session.translate_server_errors():
                session.client.threads.delete(session.id)

    def reply(self, interrupt: Interrupt, reply: Resume | Proceed, *, tag: str) -> None:
        if isinstance(reply, Proceed):
            state_edits.proceed(self._session, reply, tag=tag)
        elif changed := self._changed_fields(interrupt, tag):
            self._changed = {interrupt.id: tuple(changed)}
        else:
            self._session.run(tag, command={"resume": {interrupt.id: reply.value}})

    def _changed_fields(self, interrupt: Interrupt, tag: str) -> list[str]:
        """Have the node ask again with no answer, and list what changed. No guard runs on the server to check it."""
        shown = self._terms.shown.get(interrupt.id)
        before = self.state()
        if shown is None or self._would_replay_an_answer(before):
            return []
        ignored = self._terms.settings.ignored_fields
        began_at = timezone.now()
        asked = self._asked_afresh(interrupt, before, tag)
        changed = changed_fields(shown, asked, self._rerun(before, began_at), ignored=ignored)
        if changed and new_uuids(shown.payload, asked):  # One that the node makes itself is new yet again.
            again = self._asked_afresh(interrupt, before, tag)
            rerun = replace(self._rerun(before, began_at), uuids=new_uuids(asked, again))
            changed = changed_fields(shown, again, rerun, ignored=ignored)
        return changed

    def _rerun(self, before: ThreadState, began_at: datetime) -> Rerun:
        return Rerun(before.checkpoint_at or began_at, began_at, timezone.now())

    def _would_replay_an_answer(self, state: ThreadState) -> bool:
        """Whether a waiting node has had an answer before, and so would repeat what it did on that answer."""
        waiting = {each.id for each in state.interrupts}
        with self._session.translate_errors():
            return bool(self._terms.shown.keys() - waiting and waiting - first_questions(self._session.snapshot()))

    def _asked_afresh(self, interrupt: Interrupt, before: ThreadState, tag: str) -> Json:
        self._session.run(tag + CHECK, interrupt_after="*")
        after = self.state()
        for each in before.interrupts:
            if not after.find(each.id):
                raise QuestionPassedBy(each.node, before_sending=True)
        return next(each.value for each in after.interrupts if each.id == interrupt.id)

    def settle(self, attempt: RunAttempt) -> bool:
        session = self._session
        identity = attempt.tag.partition("/")[0]
        try:
            with session.translate_errors():
                ours = (run for run in session.runs() if runs.tag_of(run).partition("/")[0] == identity)
                if (run := runs.latest(ours)) is None:
                    return False
                tag = runs.tag_of(run)
                # A failure under an earlier tag has been seen, and a person has asked for another try.
                is_retry = runs.has_failed(run) and tag.removesuffix(CHECK) != attempt.tag
                if not is_retry:
                    session.wait_for(run)
        except Gone:
            if attempt.position:
                raise
            return False
        if tag.endswith(CHECK) and not self._found_to_have_acted():
            if not self.state().find(attempt.interrupt_id):
                raise QuestionPassedBy("its node", before_sending=True)
            return False
        if is_retry:
            self.carry_on(tag=attempt.tag)
        return True

    def _found_to_have_acted(self) -> bool:
        return any(step.finding is Finding.ACTED for step in self._terms.findings.values())

    def carry_on(self, *, tag: str) -> None:
        session = self._session
        if step := self._step_left_behind():  # The reply to that update was lost. It must not be made twice.
            steps.go_on_after(session, step, tag=tag)
            return
        state = self.state()
        found = [
            self._terms.findings[each.attempt] for each in state.unfinished if each.attempt in self._terms.findings
        ]
        if found and found[0].finding is Finding.ACTED:
            steps.go_on_without(session, found[0], tag=tag)
        elif state.error or found or (self._terms.waives_questions and not self._is_declared(state)):
            session.run(tag)  # A step that was cancelled, or that a check stopped before, only looks like a breakpoint.

    def _step_left_behind(self) -> UnfinishedStep | None:
        """The step that acted, if its result has been written for it and no run has followed."""
        if not self._found_to_have_acted():
            return None
        with self._session.translate_errors():
            run = runs.latest(self._session.runs())
            step = self._terms.findings.get(run["run_id"]) if run else None
            if step and step.finding is Finding.ACTED and steps.is_left_behind(self._session, step):
                return step
        return None

    def _is_declared(self, state: ThreadState) -> bool:
        """Whether the thread stands at a breakpoint that its graph or its caller asked for."""
        with self._session.translate_errors():
            return bool(state.breakpoint and self._session.stops_between(state.breakpoint.after, state.waits_at))

    def ask_again(self, *, tag: str) -> None:
        if not steps.has_discarded_answer(self._session):  # It has, if only the reply to that was lost.
            self._discard_stuck_answer()
        self._session.run(tag)

    def _discard_stuck_answer(self) -> None:
        session = self._session
        with session.translate_errors():
            if not any(found.is_stuck for found in self.state().interrupts):
                cause = "Asking again would repeat work that has finished. Retry or cancel instead."
                raise RunFailed(Trouble.RAISED, cause)
            # Aegra takes an update of nothing for a read, unless it says where it applies.
            root: Any = {"checkpoint_ns": ""}
            session.client.threads.update_state(session.id, None, checkpoint=root)

    def fork(self, source_thread_id: str, checkpoint_id: str, changes: JsonObject, *, tag: str) -> None:
        session = self._session
        source = RemoteThread(session.server, session.graph_id, source_thread_id, session.given, session.assistant_id)
        history = source.history(1000)
        index = next(index for index, entry in enumerate(history) if entry.id == checkpoint_id)
        writers = set(history[index - 1].next) if index else set()
        if len(writers) != 1:
            raise RunFailed(Trouble.RAISED, "A remote thread can be forked only after a step of a single node.")
        with source._session.translate_errors():
            session.create(assistant_id=source._session.assistant())
            session.options = source._session.options
        with session.translate_errors():
            if not position_of(session.snapshot()):
                values = history[index].values | changes
                session.client.threads.update_state(session.id, values, as_node=writers.pop())
            stops = session.stops_between(history[index - 1].next, session.snapshot()["next"])
        if not stops:
            session.run(tag)

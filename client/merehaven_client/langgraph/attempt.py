"""One attempt to use one answer: the run, and the record that it leaves."""

import json
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.types import Command

from ..domain.threads import Interrupt
from ..domain.values import same
from ..replies import Taken
from ..tool_calls import send_reports
from . import reports
from .asking import Asker, pauses_at
from .guarding import GuardedRun
from .options import DECISIONS, REQUEST
from .pauses import breakpoint_in, has_breakpoints, in_own_types
from .record import Position, Record, read_position, save_record
from .tool_results import ToolResults


class Attempt:
    def __init__(self, asker: Asker, taken: Taken, config: RunnableConfig, options: dict[str, Any]) -> None:
        self._asker = asker
        self._taken = taken
        self._decisions = {each.id: each.type.value for each in taken.decisions}
        self._results = ToolResults(taken.decisions)
        self._config = merge_configs(config, {"callbacks": [self._results]})
        self._options = options
        self._runs: list[GuardedRun] = []

    async def run(self, position: Position, pause: Interrupt | None, *, is_second: bool) -> Any:
        """Use the answer. If that fails, nothing runs the thread again unless a manager lets it."""
        try:
            if is_second:
                self._require_same_decisions(position)
            before = await self._begin(position, pause)
            if pause and not is_second:
                output = await self._answer(before, pause)
            else:
                output = await self._try_again(before, pause)
        except Exception as error:
            failed = [call for run in self._runs for call in run.failed_calls()]
            await send_reports(self._asker.routes, self._taken, reports.after_failing(self._decisions, error, failed))
            raise
        await self._come_to_rest(before, pause)
        return output

    def _require_same_decisions(self, position: Position) -> None:
        """After Merehaven has been restored from a backup, one request can be decided twice."""
        if json.loads(position.record.decisions or position.metadata[DECISIONS]) != self._decisions:
            raise RuntimeError("The thread was cut short under an earlier decision, which it still holds.")

    async def _begin(self, position: Position, pause: Interrupt | None) -> Position:
        asked = dict(position.record.asked)
        if pause:
            asked[pause.id] = asked[pause.id].model_copy(update={"terms": self._taken.terms})
        record = Record(
            asked=asked, notes=position.record.notes, running=self._taken.request, decisions=json.dumps(self._decisions)
        )
        return await save_record(self._asker.access, position, record)

    async def _answer(self, position: Position, pause: Interrupt) -> Any:
        if pause.is_breakpoint:
            return await self._invoke(position, None, is_at_breakpoint=True)
        # By id: a bare resume would answer whatever question happens to be next.
        return await self._invoke(position, Command(resume={pause.id: in_own_types(self._taken.answer, pause)}))

    async def _try_again(self, position: Position, pause: Interrupt | None) -> Any:
        """Run on with no answer first. If the checkpoint holds it, a second copy could answer another question."""
        access = self._asker.access
        if pause and pause.is_breakpoint:
            return await self._answer(position, pause)
        if not pause and breakpoint_in(position.snapshot) and has_breakpoints(access.graph):
            return position.snapshot.values  # It may stand at a new breakpoint, which needs its own review.
        output = await self._invoke(position, None)
        if pause and not self._was_given(pause):
            now = await read_position(access, position.thread_id)
            still = pauses_at(now).get(pause.id)
            if still and same(still.value, pause.value):
                return await self._answer(now, still)
        return output

    async def _invoke(self, position: Position, value: object, *, is_at_breakpoint: bool = False) -> Any:
        access = self._asker.access
        run = GuardedRun.resuming(access, position, self._taken.terms, is_at_breakpoint=is_at_breakpoint)
        self._runs.append(run)
        config = run.config(self._config, {REQUEST: self._taken.request, DECISIONS: json.dumps(self._decisions)})
        output = await access.invoke(run.graph, value, config, **self._options)
        run.require_not_stopped()
        return output

    def _was_given(self, pause: Interrupt | None) -> bool:
        return pause is None or pause.is_breakpoint or any(pause.id in run.guard.given for run in self._runs)

    async def _come_to_rest(self, before: Position, pause: Interrupt | None) -> None:
        now = await read_position(self._asker.access, before.thread_id)
        if self._was_given(pause):
            said = reports.after_using(self._decisions, before, now, self._results.replies(before, now))
        else:
            why = "Run again, the node asked something else, so it was given no answer"
            said = reports.same_for_each(self._decisions, "not_done", why)
        notes = self._runs[-1].notes_at(now) if self._runs else now.record.notes
        record = Record(asked=now.record.asked, notes=notes, finished=self._taken.request, reports=said)
        await self._asker.note_pauses(now, record, may_be_at_breakpoint=True)

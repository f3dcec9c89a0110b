"""Resuming a thread with a decided request's answer. Merehaven lets one replica at a time do so."""

import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from typing import Any

from ..domain.threads import Interrupt
from ..replies import Request
from ..tool_calls import outcome, send_reports
from . import reports
from .asking import Asker, pauses_at
from .attempt import Attempt
from .options import DECISIONS, REQUEST, ResumeWith, to_resume
from .pauses import is_surely_at_rest
from .record import Position, Record, read_position

_LEFT_AFTER = timedelta(seconds=30)
"""A run that has been at rest for so long with no record has lost its replica."""

logger = logging.getLogger("merehaven_client")


class Standing(Enum):
    """How a thread stands towards one decided request."""

    WAITS_FOR_IT = auto()
    WAS_CUT_SHORT = auto()
    """A run began to use its answer, and a manager has since let it try again."""
    HAS_USED_IT = auto()
    NOT_YET = auto()
    HAS_MOVED_ON = auto()


def _pause_for(request: Request, position: Position) -> Interrupt | None:
    """The pause that this request was sent for, if the thread still waits at it."""
    for pause in pauses_at(position).values():
        asked = position.record.asked.get(pause.id)
        if asked and asked.key == request.key:
            return pause
    return None


def _standing(request: Request, position: Position) -> Standing:
    record = position.record
    if not position.checkpoint_id:  # Another checkpointer may have the thread.
        return Standing.NOT_YET
    if record.finished == request.id:
        return Standing.HAS_USED_IT
    if record.running:  # Any resume would run again what that run left unfinished.
        return Standing.WAS_CUT_SHORT if record.running == request.id else Standing.NOT_YET
    pause = _pause_for(request, position)
    if pause is None:
        is_where_it_stopped = position.metadata.get(REQUEST) == request.id and not record.finished
        return Standing.WAS_CUT_SHORT if is_where_it_stopped else Standing.HAS_MOVED_ON
    if not pause.is_breakpoint and any(each.is_breakpoint for each in pauses_at(position).values()):
        return Standing.NOT_YET  # Any resume would pass the breakpoint beside it.
    return Standing.WAITS_FOR_IT


def _was_left_at_rest(position: Position) -> bool:
    age = datetime.now(UTC) - datetime.fromisoformat(position.snapshot.created_at or "")
    return not position.record.number and age > _LEFT_AFTER and is_surely_at_rest(position.snapshot)


@dataclass(frozen=True)
class Resumer:
    asker: Asker
    resume_with: ResumeWith | None

    async def due(self) -> list[Request]:
        """The requests that may need something of us."""
        found: dict[str, Request] = {}
        for status in ("decided", "taken"):
            requests = await self.asker.routes.open_requests(agent=self.asker.agent, status=status)
            found |= {each.id: each for each in requests if each.resumes and not each.held_by}
        await self.asker.send_unsent()
        return list(found.values())

    async def attend(self, request: Request, on_resumed: Callable[[str, Any], Awaitable[None]]) -> None:
        """Do whatever this request needs. What goes wrong is logged, and shows on Needs attention."""
        try:
            await self._attend(request, on_resumed)
        except Exception:
            logger.exception("Thread %s could not be resumed: %s", request.resumes, request.url)

    async def _attend(self, request: Request, on_resumed: Callable[[str, Any], Awaitable[None]]) -> None:
        asker = self.asker
        position = await read_position(asker.access, request.resumes)
        standing = _standing(request, position)
        if request.status == "taken":
            await self._finish_for_another(request, position, standing)
        elif standing is Standing.HAS_MOVED_ON:
            await asker.withdraw(request, "The thread no longer waits for this.")
        elif standing is not Standing.NOT_YET:
            await self._resume(request, position, on_resumed)
        elif await self._is_stranded(position):
            await asker.withdraw(request, "A run of the same thread was cut short, and will not be tried again.")

    async def _is_stranded(self, position: Position) -> bool:
        """Whether a manager has closed the request whose run was cut short here. No other answer may then be used."""
        if not (running := position.record.running):
            return False
        still_open = await self.asker.routes.open_requests(agent=self.asker.agent, resumes=position.thread_id)
        if running in [each.id for each in still_open]:
            return False
        return (await read_position(self.asker.access, position.thread_id)).record.running == running

    async def _resume(
        self, request: Request, position: Position, on_resumed: Callable[[str, Any], Awaitable[None]]
    ) -> None:
        asker = self.asker
        config, options = to_resume(position, self.resume_with)  # First, so that a failure here wastes no answer.
        if (taken := await asker.routes.take_if_ready(request.id)) is None:
            return
        position = await read_position(asker.access, request.resumes)  # Another answer may have been used meanwhile.
        standing = _standing(request, position)
        if standing is Standing.HAS_USED_IT:
            await self._conclude(request.id, position)
        elif standing is Standing.HAS_MOVED_ON:
            said = [outcome(each, "not_done", "The thread no longer waited for this") for each in taken.decisions]
            await send_reports(asker.routes, taken, said)
        elif standing is not Standing.NOT_YET:
            attempt = Attempt(asker, taken, config, options)
            is_second = standing is Standing.WAS_CUT_SHORT
            output = await attempt.run(position, _pause_for(request, position), is_second=is_second)
            try:
                await self._conclude(request.id, await read_position(asker.access, request.resumes))
            finally:
                await on_resumed(request.resumes, output)

    async def _finish_for_another(self, request: Request, position: Position, standing: Standing) -> None:
        """Send the pauses and the reports of a run that has come to rest, in case its replica has stopped."""
        if standing is Standing.WAS_CUT_SHORT and _was_left_at_rest(position):
            said = reports.after_using(json.loads(position.metadata[DECISIONS]), position, position, {})
            record = Record(finished=request.id, reports=said)
            position = await self.asker.note_pauses(position, record, may_be_at_breakpoint=False)
        await self._conclude(request.id, position)

    async def _conclude(self, request_id: str, position: Position) -> None:
        """Send the new pauses and only then the reports, so that a stop in between leaves the request open."""
        if position.record.finished == request_id:
            await self.asker.send(position)
            for report in position.record.reports:
                await self.asker.routes.report(request_id, report)

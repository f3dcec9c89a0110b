"""Sending a thread's pauses for review, and withdrawing those that it has left behind."""

import logging
from dataclasses import dataclass, field
from datetime import UTC, datetime

import httpx

from ..domain.threads import Interrupt
from ..domain.values import same
from ..errors import Refused, ThreadBusy, Unreachable
from ..replies import Request
from ..routes import Routes
from .access import Access
from .guarding import GuardedRun, notes_of
from .options import REQUEST, about
from .pauses import breakpoint_in, has_breakpoints, messages_at, origin_of, questions_in
from .record import Asked, Position, Record, read_position, save_record

logger = logging.getLogger("merehaven_client")


def pauses_at(position: Position) -> dict[str, Interrupt]:
    """What the thread waits for, by id. A breakpoint counts only once the record has it."""
    pauses = {each.id: each for each in questions_in(position.snapshot, notes_of(position))}
    stop = breakpoint_in(position.snapshot)
    return pauses | {stop.id: stop} if stop and stop.id in position.record.asked else pauses


@dataclass(frozen=True)
class Asker:
    agent: str
    access: Access
    routes: Routes
    unsent: set[str] = field(default_factory=set)
    """The threads whose pauses could not be sent, because Merehaven was out of reach."""

    async def before_input(self, thread_id: str) -> None:
        """Withdraw the requests that new input will void. Raises ThreadBusy if an answer is being used."""
        position = await read_position(self.access, thread_id)
        may_be_resuming = REQUEST in position.metadata and not position.record.finished
        if not (position.snapshot.tasks or may_be_resuming):
            return  # So that a thread with no pause never depends on Merehaven.
        requests = await self.routes.open_requests(agent=self.agent, resumes=thread_id)
        for request in sorted(requests, key=lambda each: each.status != "taken"):
            if not await self.withdraw(request, "New input arrived on the thread."):
                raise ThreadBusy(f"An answer to this thread is being used, or its outcome is unknown: {request.url}")
        position = await read_position(self.access, thread_id)
        if any(task.result is not None for task in position.snapshot.tasks):
            # New input would discard the result of a call that has run, and the model might make it again.
            await self.access.end_step({"configurable": {"thread_id": thread_id}})

    async def withdraw(self, request: Request, message: str) -> bool:
        try:
            await self.routes.withdraw(request.id, message=message)
        except Refused as refusal:
            if refusal.status != httpx.codes.CONFLICT:
                raise
            return False
        return True

    async def after_input(self, thread_id: str, run: GuardedRun, *, has_ended: bool = True) -> list[Request]:
        """Send the pauses of a run on new input. One whose stream was left early may not have come to rest."""
        position = await read_position(self.access, thread_id)
        if not position.snapshot.tasks:
            return []
        record = Record(notes=run.notes_at(position))
        may_be_at_breakpoint = has_ended or has_breakpoints(self.access.graph)
        position = await self.note_pauses(position, record, may_be_at_breakpoint=may_be_at_breakpoint)
        try:
            return await self.send(position)
        except Unreachable as error:
            self.unsent.add(thread_id)
            error.add_note("The graph has run, and is paused. following() or send_pauses() will send it for review.")
            raise

    async def send_unsent(self) -> None:
        for thread_id in list(self.unsent):
            try:
                await self.send(await read_position(self.access, thread_id))
            except Refused as refusal:
                logger.error("The pause of thread %s was refused. %s", thread_id, refusal)
            self.unsent.discard(thread_id)

    async def send_again(self, thread_id: str) -> list[Request]:
        position = await read_position(self.access, thread_id)
        if not position.record.number and position.snapshot.tasks:
            may_be_at_breakpoint = has_breakpoints(self.access.graph)
            position = await self.note_pauses(position, Record(), may_be_at_breakpoint=may_be_at_breakpoint)
        return await self.send(position)

    async def note_pauses(self, position: Position, record: Record, *, may_be_at_breakpoint: bool) -> Position:
        """Save the record with a key for each new or changed pause, so that any replica sends the same requests."""
        stop = breakpoint_in(position.snapshot) if may_be_at_breakpoint else None
        asked = dict(record.asked)
        for pause in [*questions_in(position.snapshot, {}), *filter(None, [stop])]:
            earlier = asked.get(pause.id)
            if earlier is None or earlier.terms or not same(earlier.payload, pause.value):
                asked[pause.id] = Asked(payload=pause.value, at=datetime.now(UTC))
        return await save_record(self.access, position, record.model_copy(update={"asked": asked}))

    async def send(self, position: Position) -> list[Request]:
        requests = []
        for pause in pauses_at(position).values():
            if asked := position.record.asked.get(pause.id):
                request = await self.routes.ask(
                    self.agent,
                    asked.payload,
                    key=asked.key,
                    response_schema=pause.response_schema,
                    messages=messages_at(position.snapshot, pause),
                    resumes=position.thread_id,
                    origin=origin_of(pause, self.access.graph),
                    **about(position),
                )
                requests.append(request)
        return requests

"""Choosing the version for a new thread."""

import hashlib
from functools import cached_property

from ..core.inputs import check_context, check_input
from ..domain.errors import Invalid
from ..domain.values import Json, canonical
from ..models import Agent, Canary, CanaryStatus, CanaryThread, Pilot, Thread

MOST_PILOT_THREADS = 200
"""At each step. One admin names the pilots, and one requester may ask for everything."""


def place_of(subject: str, *, agent_name: str, candidate_name: str) -> float:
    """A subject's place from 0 up to 100. The candidate gets those below its percentage.

    So a subject keeps the candidate as that goes up, and the next candidate begins with other subjects.
    """
    hashed = hashlib.sha256(canonical([agent_name, candidate_name, subject_key(subject)])).digest()
    return int.from_bytes(hashed[:4]) / 2**32 * 100


def subject_key(subject: str) -> str:
    return subject.strip().casefold()


class VersionChooser:
    """Gives an agent's new threads their versions, by its canary as that stands now."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._canary = None
        if agent.canary_id:
            running = Canary.objects.filter(pk=agent.canary_id, status=CanaryStatus.RUNNING)
            self._canary = running.select_related("candidate").first()

    def choose(self, thread: Thread, value: Json) -> list[CanaryThread]:
        """Set an unsaved thread's version. Returns the row, if any, to save with it. `value` is its input."""
        thread.version = self._agent.stable_version
        canary = self._canary
        if canary is None or not canary.candidate.is_available:
            return []
        subject = thread.subject.strip() or str(thread.pk)
        place = place_of(subject, agent_name=self._agent.name, candidate_name=canary.candidate.name)
        entry = CanaryThread(thread_id=thread.pk, canary=canary, percent=canary.percent)
        entry.is_pilot = self._is_pilot(thread) and self._take_room_for_a_pilot()
        entry.is_candidate = entry.is_pilot or place < canary.percent
        if not entry.is_candidate:
            return [entry]
        try:
            check_input(value, schema=canary.candidate.input_schema, fields=canary.candidate.input_fields)
            check_context(thread.context, schema=canary.candidate.context_schema)
        except Invalid:  # The caller did nothing wrong, so the stable version takes it.
            entry.was_refused = True
        else:
            thread.version = canary.candidate.name
        return [entry]

    def _is_pilot(self, thread: Thread) -> bool:
        return any(
            pilot.requester_id == thread.requested_by_id
            if pilot.requester_id
            else subject_key(pilot.subject) == subject_key(thread.subject)
            for pilot in self._pilots
        )

    def _take_room_for_a_pilot(self) -> bool:
        self._pilot_threads += 1
        return self._pilot_threads <= MOST_PILOT_THREADS

    @cached_property
    def _pilots(self) -> list[Pilot]:
        return list(Pilot.objects.filter(canary=self._canary))

    @cached_property
    def _pilot_threads(self) -> int:
        assert self._canary is not None
        return self._canary.threads.filter(is_pilot=True, percent=self._canary.percent).count()

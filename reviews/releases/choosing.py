"""Choosing the version for a new thread."""

import hashlib
from functools import cached_property

from ..core.inputs import check_context, check_input
from ..domain.errors import Invalid
from ..domain.values import Json, canonical
from ..models import Agent, Canary, CanaryStatus, CanaryThread, Thread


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
        entry.is_pilot = self._is_pilot(thread)
        entry.is_candidate = entry.is_pilot or place < canary.percent
        if not entry.is_candidate:
            return [entry]
        try:
            check_input(value, schema=canary.candidate.input_schema, fields=canary.candidate.input_fields)
            check_context(thread.context, schema=canary.candidate.context_schema)
        except Invalid:  # The caller did nothing wrong, so the stable version takes it.
            entry.was_refused = True
            entry.has_run = True
            entry.has_failed = True
        else:
            thread.version = canary.candidate.name
        return [entry]

    def _is_pilot(self, thread: Thread) -> bool:
        return subject_key(thread.subject) in self._pilots or thread.requested_by_id in self._pilots

    @cached_property
    def _pilots(self) -> set[object]:
        """The pilot subjects, and the ids of the pilot requesters."""
        assert self._canary is not None
        return {pilot.requester_id or subject_key(pilot.subject) for pilot in self._canary.pilots.all()}

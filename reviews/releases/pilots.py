"""Naming the subjects and requesters whose new threads all go to the candidate."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import get_visible, require
from ..core.locks import lock_agent
from ..core.receipts import append
from ..domain.errors import Conflict, Invalid
from ..domain.roles import ADMINS
from ..domain.values import JsonObject, require_exact
from ..models import Canary, Person, Pilot, ReceiptKind
from .choosing import subject_key

MOST_PILOTS = 50


def add_pilots(
    *, canary_id: UUID, subjects: Sequence[str] = (), requesters: Sequence[Person] = (), by: Person, now: datetime
) -> None:
    require(by, ADMINS)
    require_exact(list(subjects), field="subjects")
    if not all(0 < len(subject.strip()) <= 200 for subject in subjects):
        raise Invalid.at("subjects", "A subject has 1 to 200 characters.")
    wanted = [Pilot(subject=subject.strip()) for subject in subjects] + [Pilot(requester=each) for each in requesters]
    with transaction.atomic():
        canary = _lock_running(canary_id)
        known = {_identity(pilot) for pilot in canary.pilots.all()}
        new = {_identity(pilot): pilot for pilot in wanted if _identity(pilot) not in known}
        if len(known) + len(new) > MOST_PILOTS:
            raise Invalid(f"A canary can have {MOST_PILOTS} pilots at most. For more threads, go up a step.")
        for pilot in new.values():
            pilot.canary = canary
            pilot.save()
            _record(pilot, "pilot_added", "Named a pilot", by, now)


def remove_pilot(*, canary_id: UUID, pilot_id: UUID, by: Person, now: datetime) -> None:
    require(by, ADMINS)
    with transaction.atomic():
        pilot = _lock_running(canary_id).pilots.filter(pk=pilot_id).first()
        if pilot is None:
            raise Conflict("That pilot has already been removed.")
        _record(pilot, "pilot_removed", "Removed a pilot", by, now)
        pilot.delete()


def _identity(pilot: Pilot) -> object:
    return pilot.requester_id or subject_key(pilot.subject)


def _lock_running(canary_id: UUID) -> Canary:
    agent = lock_agent(get_visible(Canary.objects.all(), canary_id).agent_id)
    if agent.canary is None or agent.canary.pk != canary_id:
        raise Conflict("That canary has ended.")
    return agent.canary


def _record(pilot: Pilot, change: str, summary: str, by: Person, now: datetime) -> None:
    """Each subject has receipts of its own, so that erasing one customer leaves the others'."""
    canary = pilot.canary
    who: JsonObject = (
        {"requester": pilot.requester.username} if pilot.requester else {"about": {"customer": pilot.subject}}
    )
    details = {"change": change, "version": canary.candidate.name} | who
    summary = f"{summary} of {canary.candidate} of {canary.agent}"
    append(ReceiptKind.CONTROL, summary, details, by=by, at=now, agent_id=canary.agent_id)

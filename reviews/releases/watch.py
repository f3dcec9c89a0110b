"""Telling when a candidate is clearly worse, and rolling it back."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from ..controls.drift import has_drifted
from ..models import Canary, CanaryStatus
from .measures import (
    GUARDS,
    OVERRIDDEN,
    OVERRIDDEN_THOUGH_ALLOWED,
    Guard,
    chosen_by_hash,
    log_evidence_against,
    sides_of,
)
from .roll_back import roll_back_by_itself


def watch_canaries(*, now: datetime) -> None:
    """Look at every running canary. The stable version's good threads can tip the evidence, and prompt no look."""
    for canary in Canary.objects.filter(status=CanaryStatus.RUNNING):
        roll_back_if_worse(canary, now=now)


def roll_back_if_worse(canary: Canary, guards: Sequence[Guard] = GUARDS, *, now: datetime) -> bool:
    """Returns whether it was."""
    for guard in guards:
        if cause := _why_worse(canary, guard):
            with transaction.atomic():
                roll_back_by_itself(canary, cause, now=now)
            return True
    return False


def _why_worse(canary: Canary, guard: Guard) -> str:
    if guard.test.is_met_by(log_evidence_against(canary, guard)):
        sides = sides_of(chosen_by_hash(canary), guard)
        return f"{guard.title}: {sides.candidate} of its threads, against {sides.stable} of the stable version’s."
    return _why_worse_where_it_is_alone(canary) if guard is OVERRIDDEN else ""


def _why_worse_where_it_is_alone(canary: Canary) -> str:
    """Hold the cases that only the candidate brings to people to the cruder test that demotes a bounded agent."""
    usual = sides_of(chosen_by_hash(canary), OVERRIDDEN).stable
    alone = {
        "its pilots’ threads": sides_of(canary.threads.filter(is_pilot=True), OVERRIDDEN).candidate,
        "its threads that an allow rule matched": sides_of(canary.threads.all(), OVERRIDDEN_THOUGH_ALLOWED).candidate,
    }
    for threads, rate in alone.items():
        if has_drifted(rate, usual):
            return f"Edited or rejected: {rate} of {threads}, against {usual} of the stable version’s threads."
    return ""

"""Recording how a canary's threads fare, and rolling the candidate back once it is clearly worse."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce

from ..controls.alarms import demote_if_bounded
from ..controls.queries import OVERRIDES
from ..domain.routes import Verdict
from ..domain.values import Json
from ..models import Agent, Canary, CanaryThread, DecidedBy, Review, Stage, Thread
from .measures import FAILED, OVERRIDDEN, UNKNOWN, Guard, chosen_by_hash, log_evidence_against, sides_of
from .roll_back import roll_back_by_itself


def _entry(agent: Agent, thread_id: UUID) -> QuerySet[CanaryThread]:
    """The thread's row in the agent's running canary, if it has one."""
    if agent.canary_id is None:
        return CanaryThread.objects.none()
    return CanaryThread.objects.filter(thread=thread_id, canary=agent.canary_id, was_refused=False)


def note_start(entries: Sequence[CanaryThread], *, now: datetime) -> None:
    CanaryThread.objects.bulk_create(entries)
    if refused := next((entry for entry in entries if entry.was_refused), None):
        _roll_back_if_worse(refused.canary, FAILED, now)


def note_run(thread: Thread, *, seconds: float, tokens: int) -> None:
    entry = _entry(thread.agent, thread.pk)
    is_in_canary = entry.update(has_run=True, seconds=F("seconds") + seconds, tokens=F("tokens") + tokens)
    if is_in_canary and thread.agent.server_id:
        entry.update(tokens=_tokens_in(Thread.objects.values_list("values", flat=True).get(pk=thread.pk)))


def _tokens_in(values: Json) -> int:
    """The tokens that a thread's messages own to. It is all that can be known of a remote agent's."""
    messages = values.get("messages") if isinstance(values, dict) else None
    total = 0
    for message in messages if isinstance(messages, list) else ():
        match message:
            case {"usage_metadata": {"total_tokens": int(count)}} if 0 < count < 10**9:
                total += count
    return total


def note_pause(thread: Thread) -> None:
    _entry(thread.agent, thread.pk).update(has_run=True, has_asked=True)


def note_decision(review: Review, *, now: datetime) -> None:
    """Count a review that has just been closed. A deny rule's refusal counts, and a missed deadline does not."""
    if review.agent.canary_id is None or review.pause is None:
        return
    if review.pause.reconciles or review.decided_by == DecidedBy.TIMEOUT:
        return
    entry = _entry(review.agent, review.pause.thread_id)
    is_override = review.result in OVERRIDES
    if review.verdict == Verdict.ALLOW and review.agent.stage == Stage.BOUNDED:
        # People see these only from the candidate. Counted with the rest, such easy cases would flatter it.
        if review.decided_by == DecidedBy.PEOPLE:
            entry.update(overridden_though_allowed=is_override or Coalesce("overridden_though_allowed", False))
    elif is_override:
        _count_against(entry, OVERRIDDEN, now, overridden=True)
    else:
        entry.filter(overridden=None).update(overridden=False)


def note_failure(thread: Thread, *, now: datetime) -> None:
    _count_against(_entry(thread.agent, thread.pk), FAILED, now, has_failed=True)


def note_unknown_outcome(thread: Thread, cause: str, *, now: datetime) -> None:
    """Hold it against the thread's own version. Only the stable one can be bounded, so only it is demoted."""
    _count_against(_entry(thread.agent, thread.pk), UNKNOWN, now, has_unknown_outcome=True)
    if thread.is_on_stable_version:
        demote_if_bounded(thread.agent, cause, now=now)


def note_unapproved_effect(thread: Thread, cause: str, *, now: datetime) -> None:
    """A version that has acted without an approval gets no second chance."""
    if thread.is_on_stable_version:
        demote_if_bounded(thread.agent, cause, now=now)
    elif (canary := thread.agent.canary) and canary.candidate.name == thread.version:
        roll_back_by_itself(canary, "It reported an action that nobody approved.", now=now)


def _count_against(entry: QuerySet[CanaryThread], guard: Guard, now: datetime, **outcome: bool) -> None:
    assert transaction.get_connection().in_atomic_block, "a rollback belongs with what caused it"
    if not entry.update(has_run=True, **outcome):
        return
    if compared := entry.filter(is_candidate=True, is_pilot=False).select_related("canary").first():
        _roll_back_if_worse(compared.canary, guard, now)


def _roll_back_if_worse(canary: Canary, guard: Guard, now: datetime) -> None:
    if guard.test.is_met_by(log_evidence_against(canary, guard)):
        sides = sides_of(chosen_by_hash(canary), guard)
        cause = f"{guard.title}: {sides.candidate} of its threads, against {sides.stable} of the stable version’s."
        roll_back_by_itself(canary, cause, now=now)

"""Recording how a canary's threads fare. Each that goes badly for the candidate prompts a look at the evidence."""

from datetime import datetime
from uuid import UUID

from django.db.models import F, QuerySet

from ..controls.alarms import demote_if_bounded
from ..controls.queries import OVERRIDES
from ..domain.routes import Verdict
from ..domain.values import Json
from ..models import Agent, CanaryThread, DecidedBy, Review, Stage, Thread
from .measures import FAILED, OVERRIDDEN, UNKNOWN, Guard
from .roll_back import roll_back_by_itself
from .watch import roll_back_if_worse


def _entry(agent: Agent, thread_id: UUID) -> QuerySet[CanaryThread]:
    """The thread's row in the agent's running canary, if it has one."""
    if agent.canary_id is None:
        return CanaryThread.objects.none()
    return CanaryThread.objects.filter(thread=thread_id, canary=agent.canary_id, was_refused=False)


def note_run(thread: Thread, *, seconds: float, tokens: int, now: datetime) -> None:
    if thread.agent.canary_id is None:
        return
    entry = _entry(thread.agent, thread.pk)
    if not entry.update(has_run=True, seconds=F("seconds") + seconds, tokens=F("tokens") + tokens):
        _note_refusal(thread, now)
    elif thread.agent.server_id:
        entry.update(tokens=_tokens_in(Thread.objects.values_list("values", flat=True).get(pk=thread.pk)))


def _note_refusal(thread: Thread, now: datetime) -> None:
    """Count input that the candidate refused only once it runs, or a batch's refusals would outrun its other rows."""
    refused = CanaryThread.objects.filter(thread=thread, canary=thread.agent.canary_id, was_refused=True)
    if refused.filter(has_run=False).exists():
        _count_against(refused, FAILED, now, has_failed=True)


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
    outcome = "overridden"
    if review.verdict == Verdict.ALLOW and review.agent.stage == Stage.BOUNDED:
        if review.decided_by != DecidedBy.PEOPLE:
            return
        # People see these only from the candidate. Counted with the rest, such easy cases would flatter it.
        outcome = "overridden_though_allowed"
    if review.result in OVERRIDES:
        _count_against(entry, OVERRIDDEN, now, **{outcome: True})
    else:
        entry.filter(**{outcome: None}).update(**{outcome: False})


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
    entry.update(has_run=True, **outcome)
    if of_candidate := entry.filter(is_candidate=True).select_related("canary").first():
        roll_back_if_worse(of_candidate.canary, [guard], now=now)

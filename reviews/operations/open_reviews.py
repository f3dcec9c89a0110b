"""Putting a pause's proposals in the queue, each with its frozen snapshot."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.contrib.postgres.search import SearchVector
from django.db.models import Value

from ..domain.proposals import Proposal
from ..domain.search import searchable
from ..domain.snapshots import MAX_MESSAGES, EarlierReceipt, Snapshot, conversation_in
from ..domain.urgency import Risk, band_at
from ..domain.values import Json
from ..domain.words import shorten
from ..models import Pause, PauseStatus, Review, Thread
from ..queries.progress import story

_MAX_RECEIPTS = 50


def open_reviews(
    pause: Pause, proposals: Sequence[Proposal], *, values: Json, steps: Sequence[str], now: datetime
) -> None:
    thread, policy = pause.thread, pause.policy
    conversation = conversation_in(values)
    receipts = list(story().filter(thread=thread).reverse()[:_MAX_RECEIPTS])[::-1]
    context = Snapshot(
        proposal=proposals[0],
        checklist=policy.checklist.checks(),
        reasons=policy.reasons,
        conversation=tuple(conversation[-MAX_MESSAGES:]),
        earlier_messages=max(0, len(conversation) - MAX_MESSAGES),
        steps=tuple(steps),
        receipts=tuple(
            EarlierReceipt(kind=receipt.kind, at=receipt.at, summary=receipt.summary) for receipt in receipts
        ),
    )
    replaceable = _replaceable(thread)
    due_at = now + timedelta(minutes=policy.deadline_minutes)
    for position, proposal in enumerate(proposals):
        snapshot = context.model_copy(update={"proposal": proposal})
        subject = shorten(proposal.subject, 200) or thread.subject
        Review.objects.create(
            pause=pause,
            position=position,
            agent=thread.agent,
            policy=policy,
            team_id=policy.team_id,
            requested_by_id=thread.requested_by_id,
            replaces=_take_predecessor(replaceable, pause, proposal),
            band=band_at(now, due_at=due_at),
            risk=Risk[proposal.risk.upper()] if proposal.risk else Risk.UNRATED,
            due_at=due_at,
            created_at=now,
            title=proposal.title,
            subject=subject,
            why=shorten(proposal.why, 300),
            amount=proposal.amount.value if proposal.amount else None,
            currency=proposal.amount.currency if proposal.amount else "",
            frozen=snapshot.as_json(),
            search=SearchVector(Value(searchable(snapshot, subject, thread.agent.title)), config="simple"),
        )
        thread.subject = thread.subject or subject


def _replaceable(thread: Thread) -> list[Review]:
    ended = [PauseStatus.SUPERSEDED, PauseStatus.STALE]
    rows = Review.objects.filter(pause__thread=thread, pause__status__in=ended, replacements=None, frozen__isnull=False)
    return list(rows.select_related("pause").order_by("-pause__ended_at", "number"))


def _take_predecessor(candidates: list[Review], pause: Pause, proposal: Proposal) -> Review | None:
    """The withdrawn review of the same action: from the same interrupt or with the same title, if there is one."""

    def action_name(of: Proposal) -> str | None:
        return of.action.name if of.action else None

    def likeness(review: Review) -> tuple[bool, bool]:
        return bool(review.pause and review.pause.interrupt_id == pause.interrupt_id), review.title == proposal.title

    alike = [review for review in candidates if action_name(review.snapshot.proposal) == action_name(proposal)]
    found = max(alike, key=likeness, default=None)
    if found:
        candidates.remove(found)
    return found

"""What became of a decision."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from django.db.models import Prefetch, QuerySet

from ...core.access import reviews_for
from ...dialects import TOOL_CALLS
from ...domain.proposals import DecisionType, Money
from ...domain.reports import UNAPPROVED
from ...domain.steps import Finding
from ...domain.values import JsonObject
from ...models import (
    UNSETTLED,
    DecidedBy,
    Decision,
    Hold,
    Pause,
    PauseStatus,
    Person,
    Receipt,
    ReceiptKind,
    Review,
    ReviewStatus,
    ThreadStatus,
    Trouble,
)
from ...rules.valuation import valued

Tone = Literal["ok", "warn", "bad", "info"]


@dataclass(frozen=True)
class Progress:
    label: str
    tone: Tone
    detail: str = ""
    settled: bool = True
    is_agents_word: bool = False
    """Whether it rests on the tool's own result, with nothing read back."""


_OUTCOMES: dict[str, tuple[str, Tone]] = {
    "verified": ("Verified", "ok"),
    "ran": ("Ran, by the agent’s word", "info"),
    "error": ("An error, by the agent’s word", "bad"),
    "mismatch": ("Readback disagrees", "bad"),
    "unknown": ("Outcome unknown", "bad"),
    "not_done": ("Not carried out", "warn"),
    "reconciled": ("Reconciled by a person", "warn"),
}
_HOLDS = {
    Hold.STOP: "The stop switch is on. It is sent when a manager lifts the stop, or asked again if it has expired.",
    Hold.STAGE: "At the agent’s present stage this is not delivered, so the thread stays paused.",
    Hold.PARKED: "The agent keeps asking after automatic refusals. A manager must let it go on, or cancel it.",
}


def story() -> QuerySet[Receipt]:
    return Receipt.objects.select_related("details", "actor").order_by("sequence")


def decisions_by(person: Person) -> QuerySet[Decision]:
    rows = Decision.objects.filter(person=person, review__in=reviews_for(person))
    rows = rows.select_related("review__agent", "review__pause__thread__agent", "review__probe")
    outcomes = Prefetch("review__receipts", story().filter(kind__in=(ReceiptKind.OUTCOME, ReceiptKind.INTERVENTION)))
    return rows.defer(
        "review__frozen", "review__amended", "review__search", "review__pause__payload", "review__pause__thread__values"
    ).prefetch_related(outcomes)


def amounts_before_edits(reviews: Iterable[Review]) -> dict[UUID, Money | None]:
    """The amount that the agent proposed, for each of these reviews in which people have changed it."""
    changed = Review.objects.filter(pk__in=[each.pk for each in reviews if each.round > 1], frozen__isnull=False)
    rows = changed.select_related("pause").prefetch_related("policy", "amounts_policy")
    found = {}
    for review in rows.defer("amended", "search", "pause__payload"):
        proposed = valued(review.asked, review.amount_sources).amount
        if (proposed.value if proposed else None) != review.amount:
            found[review.pk] = proposed
    return found


def progress_of(decision: Decision, pause: Pause, receipts: Sequence[Receipt]) -> Progress:
    """What has become of a decision so far. `receipts` are its review's, oldest first."""
    thread = pause.thread
    if not decision.is_final and not _still_counts(decision):
        if decision.person_id in decision.review.stood_down:
            return Progress("Set aside", "warn", "You stood down, which took it back.")
        return Progress("Set aside", "warn", "Someone else changed it or rejected it.")
    if not decision.is_final and decision.review.status == ReviewStatus.OPEN:
        return Progress("Waiting for others", "info", "More people must agree before it is sent.", False)
    if thread.held_by and pause.status in (PauseStatus.READY, PauseStatus.DELIVERING):
        label = "Held, may have acted" if pause.begun_at else "Held"
        return Progress(label, "warn", _HOLDS[Hold(thread.held_by)], False)
    return _by_status(decision, pause, receipts)


def _still_counts(approval: Decision) -> bool:
    review = approval.review
    return (
        review.result != DecisionType.REJECT
        and approval.round == review.round
        and approval.person_id in review.approvers
    )


def _by_status(decision: Decision, pause: Pause, receipts: Sequence[Receipt]) -> Progress:
    delayed = pause.thread.cause if pause.thread.trouble else ""
    match PauseStatus(pause.status):
        case PauseStatus.WAITING:
            detail = "The agent asked several things at once, and gets all the answers together."
            return Progress("Waiting for others", "info", detail, False)
        case PauseStatus.READY if pause.thread.agent.is_external:
            detail = delayed or "The agent has yet to take the answer."
            return Progress("Waiting for the agent", "warn" if delayed else "info", detail, False)
        case PauseStatus.READY:
            return Progress("Delayed" if delayed else "Sending", "warn" if delayed else "info", delayed, False)
        case PauseStatus.DELIVERING if delayed:
            return Progress("Delayed, may have acted", "warn", delayed, False)
        case PauseStatus.DELIVERING:
            return Progress("Sending", "info", "The agent is working on it.", False)
        case PauseStatus.FAILED:
            return Progress("Failed, may have acted", "bad", pause.cause)
        case PauseStatus.SUPERSEDED:
            return Progress("Superseded", "warn", pause.cause)
        case PauseStatus.STALE:
            return Progress("Stale", "warn", pause.cause)
        case PauseStatus.APPLIED:
            return _after_delivery(decision, pause, receipts)


def _as_found(details: JsonObject) -> Progress:
    cut_short = f"The step “{details['step']}” was cut short." if "step" in details else "A step was cut short."
    if details.get("trouble") in UNSETTLED:
        cut_short = "The agent did not say what came of it."
    if details.get("change") == "it_did_not_act":
        return Progress("Not carried out, a manager found", "warn", cut_short)
    if details.get("finding") == Finding.ACTED:
        return Progress("Carried out, a manager found", "warn", f"{cut_short} A manager found that it had acted.")
    if details.get("finding") == Finding.DID_NOT_ACT:
        return Progress("Tried again", "info", f"{cut_short} A manager found that it had not acted.")
    return Progress("Cancelled, may have acted", "bad", f"{cut_short} A manager cancelled the thread.")


def _after_delivery(decision: Decision, pause: Pause, receipts: Sequence[Receipt]) -> Progress:
    if pause.told_no:
        return Progress("Recorded, and the agent was told no", "info", "The agent is at the shadow stage.")
    outcomes = [receipt for receipt in receipts if receipt.kind == ReceiptKind.OUTCOME]
    words = [receipt for receipt in receipts if receipt.kind in (ReceiptKind.OUTCOME, ReceiptKind.INTERVENTION)]
    if words and (last_word := words[-1].content or {}).get("trouble") in UNSETTLED:
        return _as_found(last_word)
    if outcomes and (outcomes[-1].content or {}).get("matches_approval") is False:
        return Progress(UNAPPROVED[0], "bad", outcomes[-1].summary)
    if outcomes and outcomes[-1].result in _OUTCOMES:
        status = outcomes[-1].result
        return Progress(*_OUTCOMES[status], outcomes[-1].summary, is_agents_word=status in ("ran", "error"))
    if pause.thread.trouble in (Trouble.MAY_HAVE_ACTED, *UNSETTLED):
        return Progress("Delivered, may have acted", "bad", f"{pause.thread.cause} It waits for a manager.")
    if pause.thread.status == ThreadStatus.FAILED:
        return Progress("Delivered, then the thread failed", "bad", pause.thread.cause)
    if findings := [receipt.content for receipt in receipts if receipt.kind == ReceiptKind.INTERVENTION]:
        return _as_found(findings[-1] or {})
    return _with_nothing_reported(decision, pause)


def _with_nothing_reported(decision: Decision, pause: Pause) -> Progress:
    if decision.type in (DecisionType.APPROVE, DecisionType.EDIT):
        is_settled = pause.thread.status != ThreadStatus.RUNNING
        detail = "The agent has not said what came of it."
        return Progress("Delivered, outcome not reported", "info", detail, is_settled)
    if decision.review.decided_by == DecidedBy.TIMEOUT:
        return Progress("Declined on a timeout", "warn", "The agent has been told that nobody decided in time.")
    if decision.type == DecisionType.RESPOND and pause.dialect in TOOL_CALLS:
        return Progress("The tool did not run", "warn", "The agent took the response as the tool’s result.")
    return Progress("Delivered", "ok", pause.cause or "The agent has received it.")

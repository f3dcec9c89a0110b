"""Copying an agent's reports of effects and outcomes into the log, and checking each against its approval."""

from datetime import datetime
from uuid import UUID

from pydantic import ValidationError

from ..controls.alarms import raise_alarm
from ..core.receipts import append
from ..domain.files import without_files
from ..domain.proposals import Action, DecisionType
from ..domain.reports import Report, reported_in
from ..domain.values import Json, JsonObject
from ..models import ActorType, AlarmKind, Decision, Receipt, ReceiptKind, Thread, ThreadStatus, Unreported
from ..releases.outcomes import note_unapproved_effect, note_unknown_outcome
from .run_terms import SENT
from .tool_results import record_tool_results

_UNVERIFIED = {"mismatch": "what it read back does not match", "unknown": "the outcome is unknown"}


def record_reports(thread: Thread, values: Json, *, now: datetime) -> None:
    _record_own_reports(thread, values, now)
    record_tool_results(thread, values, now=now)


def _record_own_reports(thread: Thread, values: Json, now: datetime) -> None:
    # A receipt's id comes from its report, so reading the same state twice adds nothing.
    entries = {UUID(thread.digest(entry)[:32], version=4): entry for entry in reported_in(values)}
    known = set(Receipt.objects.filter(pk__in=entries).values_list("pk", flat=True)) if entries else set()
    outcomes = {}
    for receipt_id, entry in entries.items():
        report = None if receipt_id in known else _record(thread, receipt_id, entry, now)
        if report and report.status:
            outcomes[report.decision] = report.status
    # Only each decision's last word counts: the agent may itself have settled what was at first unknown.
    unverified = set(outcomes.values()) & _UNVERIFIED.keys()
    if unverified and thread.status == ThreadStatus.RUNNING and thread.agent.is_external:
        unverified.discard("unknown")  # The request itself waits on Needs attention.
    for status in sorted(unverified):
        text = f"The agent acted under an approval, and reports that {_UNVERIFIED[status]}."
        _alarm_and_demote(AlarmKind.UNVERIFIED_OUTCOME, text, thread, now)


def _alarm_and_demote(kind: AlarmKind, text: str, thread: Thread, now: datetime) -> None:
    raise_alarm(kind, text, agent=thread.agent, thread=thread, now=now)
    note = note_unapproved_effect if kind is AlarmKind.UNAPPROVED_EFFECT else note_unknown_outcome
    note(thread, text, now=now)


def _record(thread: Thread, receipt_id: UUID, entry: JsonObject, now: datetime) -> Report | None:
    """Append the report's receipt. Returns the report if it matches a delivered approval, or else raises an alarm."""
    try:
        report = Report.model_validate(without_files(entry))  # As its review holds the action.
    except ValidationError:
        report = Report(kind="effect", decision="", summary="A report that could not be read", data=entry)
    decision = _delivered_decision(thread, report.decision)
    is_effect = report.kind == "effect"
    matched = decision is not None and (
        _covers(decision, report, thread) if is_effect else _could_follow(decision, report, thread)
    )
    parent = decision.receipt if decision else None
    if decision and not is_effect:
        Unreported.objects.filter(review=decision.review_id).delete()
        parent = thread.receipts.filter(kind=ReceiptKind.EFFECT, parent=parent).order_by("sequence").last() or parent
    details = report.model_dump(mode="json", exclude={"merehaven", "kind"}, exclude_none=True)
    append(
        ReceiptKind(report.kind),
        report.summary,
        details | {"reported_by": "agent", "matches_approval": matched},
        by=ActorType.AGENT,
        at=now,
        thread=thread,
        review=decision.review if decision else None,
        parent=parent,
        receipt_id=receipt_id,
    )
    if not matched:
        text = f"The agent reported an {report.kind} that matches no delivered approval."
        _alarm_and_demote(AlarmKind.UNAPPROVED_EFFECT, text, thread, now)
    return report if matched else None


def _delivered_decision(thread: Thread, decision_id: str) -> Decision | None:
    try:
        rows = Decision.objects.filter(pk=UUID(decision_id), is_final=True)
    except ValueError:
        return None
    rows = rows.filter(review__pause__thread=thread, review__pause__status__in=SENT, review__pause__told_no=False)
    return rows.select_related("receipt__details", "review__policy").first()


def _could_follow(decision: Decision, outcome: Report, thread: Thread) -> bool:
    if outcome.status == "unknown" and thread.agent.is_external:
        return True  # It may have failed before it could use a rejection.
    return decision.review.result != DecisionType.REJECT or outcome.status == "not_done"


def _covers(decision: Decision, report: Report, thread: Thread) -> bool:
    """Whether the effect is exactly what was approved, and under the same key as any earlier attempt."""
    proposed = decision.review.snapshot.proposal.action
    given = decision.delivered
    if given is None or proposed is None or report.action is None:
        return False
    if given.type not in (DecisionType.APPROVE, DecisionType.EDIT):
        return False
    approved = proposed if given.args is None else Action(name=proposed.name, args=given.args)
    earlier = thread.receipts.filter(kind=ReceiptKind.EFFECT, parent=decision.receipt).select_related("details")
    keys = {receipt.content.get("idempotency_key") for receipt in earlier if receipt.content}
    return approved.digest() == report.action.digest() and keys <= {report.idempotency_key} - {"", None}

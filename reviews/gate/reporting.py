"""The entries that a graph appends to its `receipts` state."""

from collections.abc import Mapping

from ..domain.reports import OutcomeStatus, Report
from ..domain.values import JsonObject, to_json
from .asking import Answer


def effect(answer: Answer, summary: str, *, data: Mapping[str, object] | None = None) -> JsonObject:
    """An entry for the `receipts` state: the approved action was attempted, and `data` is the system's reply."""
    return Report(
        kind="effect",
        decision=answer.decision,
        summary=summary,
        action=answer.action,
        idempotency_key=answer.key_to_report,
        data=to_json(data or {}),
    ).as_json()


def outcome(
    answer: Answer, status: OutcomeStatus, summary: str, *, data: Mapping[str, object] | None = None
) -> JsonObject:
    """An entry for the `receipts` state: what reading the system back showed."""
    report = Report(kind="outcome", decision=answer.decision, summary=summary, status=status, data=to_json(data or {}))
    return report.as_json()

"""Asking a person to settle an outcome that readback could not, and weighing their answer."""

from collections.abc import Sequence

from ..domain.proposals import Evidence, Flag
from ..domain.values import JsonObject, as_text
from ..domain.words import label
from .asking import Answer, ask
from .results import Finding, Result

FINDINGS: dict[Finding, str] = {
    "done": "It was carried out as approved",
    "not_done": "It was not carried out",
    "other": "It was carried out differently",
}
_SCHEMA: JsonObject = {
    "type": "object",
    "properties": {
        "finding": {"type": "string", "title": "What you found", "enum": list(FINDINGS.values())},
        "basis": {"type": "string", "title": "Where you checked", "minLength": 1},
    },
    "required": ["finding", "basis"],
}


def ask_for_finding(
    approval: Answer, result: Result, *, what: str, compare: Sequence[str], then: Sequence[str]
) -> Finding:
    answer = ask(
        f"Reconcile the {what}",
        question="Check the acting system’s own records. What became of this action?",
        response_schema=_SCHEMA,
        reconciles=approval.decision,
        evidence=_evidence(approval, result, compare),
        risk="high",
        signals=["outcome_unknown" if result.status == "unknown" else "readback_disagrees"],
        why=f"It was approved and attempted. {result.summary}",
        subject=approval.subject,
        route=approval.route,
        then=then,
        consequences={
            "respond": "Nothing is attempted again. The agent reads back once more, and records your finding."
        },
    )
    chosen = answer.value.get("finding") if isinstance(answer.value, dict) else None
    return next((finding for finding, text in FINDINGS.items() if text == chosen), "other")


def _evidence(approval: Answer, result: Result, compare: Sequence[str]) -> list[Evidence]:
    args = approval.action.args if approval.action else {}
    if result.accepted:
        replied = Flag(text="The system accepted it", tone="ok")
    else:
        replied = Flag(text="No reply came" if result.declined is None else f"Declined: {result.declined}")
    columns = {"approved": args, "in_the_reply": result.reply, "read_back": result.record}
    rows = [
        {"field": label(name)}
        | {column: as_text(own.get(name, "—")) for column, own in columns.items() if own is not None}
        for name in compare
    ]
    is_compared = result.accepted or result.record is not None
    return [
        Evidence(
            title="What is known",
            kind="analysis" if result.read_at is None else "record",
            read_at=result.read_at,
            flags=(replied, Flag(text=result.summary, tone="bad")),
            text="" if result.read_at else "It may have been carried out. Look for it under the idempotency key below.",
            data=rows if is_compared else None,
        ),
        Evidence(
            title="What was approved",
            kind="record",
            source="The decision",
            data=args | {"idempotency_key": approval.idempotency_key},
        ),
    ]


def weigh(result: Result) -> tuple[Result, str]:
    """The final result and its summary, from a person's finding and one more readback, which outranks it."""
    assert result.finding is not None
    found = f"A person found that {FINDINGS[result.finding].lower()}"
    explained = result.finding == ("not_done" if result.record is None else "other")
    if result.status == "unknown" or (result.status == "mismatch" and explained):
        return result.model_copy(update={"status": "reconciled"}), f"{found}. {result.summary}"
    return result, f"{result.summary}. Before that readback, {found.lower()}"

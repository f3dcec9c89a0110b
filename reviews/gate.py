"""What a graph imports to ask for a review, and to report what it then did. Free of Django.

    answer = gate.ask("Refund a duplicate charge", action=gate.Action(name="refund", args={...}))

The node that asks runs again from its first line on every resume, so it must have no side effect.
"""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from langgraph.types import interrupt
from pydantic import ValidationError

from .domain.dialects.native import GateAnswer, GatePayload
from .domain.proposals import Action, DecisionType, Evidence, Flag, Frozen, Money, RiskName
from .domain.reports import OutcomeStatus, Report
from .domain.schemas import MONEY
from .domain.values import Json, JsonObject, to_json

__all__ = [
    "Action",
    "Answer",
    "DecisionType",
    "Evidence",
    "Flag",
    "Money",
    "NotApproved",
    "RiskName",
    "amount_field",
    "ask",
    "effect",
    "outcome",
]


class NotApproved(Exception):
    """A node was about to act without an approval."""


class Answer(Frozen):
    """A person's decision. Keep it in state with `as_json()`, and read it back with `model_validate`."""

    type: DecisionType
    decision: str
    action: Action | None = None
    """What may now be done, with any edit applied. None unless approved or edited."""
    message: str = ""
    value: Json = None
    reason: str = ""

    @property
    def approved(self) -> bool:
        return self.action is not None

    @property
    def idempotency_key(self) -> str:
        """The same on every attempt to act under this decision."""
        return f"merehaven-{self.decision}"

    def approved_action(self, name: str) -> Action:
        if self.action is None or self.action.name != name:
            raise NotApproved(f"Decision {self.decision} does not approve “{name}”.")
        return self.action


def amount_field(currency: str, *, maximum: Decimal | None = None, title: str = "Amount") -> JsonObject:
    """The schema of an editable amount. It comes back as positive decimal text, such as "40.00"."""
    terms = {"currency": currency} | ({} if maximum is None else {"maximum": str(maximum)})
    return {"type": "string", "title": title, MONEY: terms}


def ask(
    title: str,
    *,
    action: Action | None = None,
    question: str | None = None,
    evidence: Sequence[Evidence] = (),
    editable: Mapping[str, JsonObject] | None = None,
    allowed: Sequence[str] | None = None,
    response_schema: JsonObject | None = None,
    amount: Money | None = None,
    risk: RiskName | None = None,
    confidence: float | None = None,
    signals: Sequence[str] = (),
    why: str = "",
    subject: str = "",
    route: Mapping[str, str] | None = None,
    then: Sequence[str] = (),
    consequences: Mapping[str, str] | None = None,
) -> Answer:
    """Pause until someone decides on exactly this action or question. docs/gate.md explains each argument."""
    if allowed is None:
        allowed = ["approve", *["edit"] * bool(editable), "reject"] if action else ["respond"]
    schema = {"type": "object", "properties": editable, "required": list(editable)} if editable else None
    fields = {
        "title": title,
        "action": action,
        "question": question,
        "evidence": evidence,
        "allowed": allowed,
        "edit_schema": schema,
        "response_schema": response_schema,
        "amount": amount,
        "risk": risk,
        "confidence": confidence,
        "signals": signals,
        "why": why,
        "subject": subject,
        "route": route or {},
        "then": then,
        "consequences": consequences or {},
    }
    payload = GatePayload.model_validate(to_json(fields))
    while True:
        given = _parse(interrupt(payload.as_json()))
        if given and given.digest == payload.digest() and given.type in payload.allowed:
            return _answer(given, payload.action)
        # An interrupt's id does not bind its payload. This answer was for something else, so ask afresh.
        payload = payload.model_copy(update={"refused": given.decision if given else None})


def _parse(reply: object) -> GateAnswer | None:
    try:
        return GateAnswer.model_validate(reply)
    except ValidationError:
        return None


def _answer(given: GateAnswer, proposed: Action | None) -> Answer:
    action = proposed if given.type is DecisionType.APPROVE else None
    if proposed and given.type is DecisionType.EDIT and given.args is not None:
        action = Action(name=proposed.name, args=given.args)
    return Answer(
        type=given.type,
        decision=given.decision,
        action=action,
        message=given.message,
        value=given.value,
        reason=given.reason,
    )


def effect(answer: Answer, summary: str, *, data: Mapping[str, object] | None = None) -> JsonObject:
    """An entry for the `receipts` state: the approved action was attempted, and `data` is the system's reply."""
    return Report(
        kind="effect",
        decision=answer.decision,
        summary=summary,
        action=answer.action,
        idempotency_key=answer.idempotency_key,
        data=to_json(data or {}),
    ).as_json()


def outcome(
    answer: Answer, status: OutcomeStatus, summary: str, *, data: Mapping[str, object] | None = None
) -> JsonObject:
    """An entry for the `receipts` state: what reading the system back showed."""
    report = Report(kind="outcome", decision=answer.decision, summary=summary, status=status, data=to_json(data or {}))
    return report.as_json()

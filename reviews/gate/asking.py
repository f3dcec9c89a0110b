"""Asking for a decision, and binding its answer to exactly what was shown."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from langgraph.config import get_config
from langgraph.types import interrupt
from pydantic import Field, ValidationError

from ..domain.gate_format import MONEY, MUST, GateAnswer, GatePayload
from ..domain.proposals import DOCUMENT, Action, DecisionType, Evidence, Frozen, Money, RiskName
from ..domain.steps import KEY_LISTENER
from ..domain.values import Json, JsonObject, to_json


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
    subject: str = ""
    route: dict[str, str] = Field(default_factory=dict)
    """These two are as they were asked, so that a reconciliation can repeat them."""
    key: str = Field(default="", repr=False)
    """Where `idempotency_key` is kept."""

    @property
    def approved(self) -> bool:
        return self.action is not None

    @property
    def idempotency_key(self) -> str:
        """The key that every attempt at this action shares. A step that reads it may be run again."""
        with suppress(RuntimeError, KeyError):  # Outside a graph, or in one that Merehaven does not host.
            get_config()["configurable"][KEY_LISTENER]()
        return self.key_to_report

    @property
    def key_to_report(self) -> str:
        """The idempotency key, for a step that only names it."""
        return self.key or f"merehaven-{self.decision}"

    def approved_action(self, name: str) -> Action:
        if self.action is None or self.action.name != name:
            raise NotApproved(f"Decision {self.decision} does not approve “{name}”.")
        return self.action


def amount_field(
    currency: str, *, maximum: Decimal | None = None, title: str = "Amount", allows_zero: bool = False
) -> JsonObject:
    """The schema of an editable amount. It comes back as decimal text, such as "40.00"."""
    terms: JsonObject = {"currency": currency}
    if maximum is not None:
        terms["maximum"] = str(maximum)
    if allows_zero:
        terms["allows_zero"] = True
    return {"type": "string", "title": title, MONEY: terms}


def matching(pattern: str, must: str) -> JsonObject:
    """A pattern to add to a field's schema with `|`. A reviewer whose text lacks it is told what it `must` do."""
    return {"pattern": pattern, MUST: must}


def document_field(title: str, *, max_length: int = 20_000) -> JsonObject:
    """The schema of an editable Markdown document. The review screen formats it, and links its citations."""
    return DOCUMENT | {"title": title, "minLength": 1, "maxLength": max_length}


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
    reconciles: str | None = None,
) -> Answer:
    """Pause until someone decides on exactly this action or question. docs/reference/gate.md explains each argument."""
    if allowed is None and action:
        allowed = ["approve", "edit", "reject"] if editable else ["approve", "reject"]
    elif allowed is None:
        allowed = ["respond"]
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
        "reconciles": reconciles,
    }
    payload = GatePayload.model_validate(to_json(fields))
    while True:
        reply = interrupt(payload.as_written())
        given = _parse(reply)
        if given and not reply.get("refused") and given.digest == payload.digest() and given.type in payload.allowed:
            return _answer(given, payload)
        # An interrupt's id does not bind its payload. This answer was for something else, so ask afresh.
        if given:
            # LangGraph stores this very object, and replays it whenever the node runs again. Unmarked, it
            # would come back to life if the action changed back.
            reply["refused"] = True
        payload = payload.model_copy(update={"refused": given.decision if given else None})


def _parse(reply: object) -> GateAnswer | None:
    try:
        return GateAnswer.model_validate(reply) if isinstance(reply, dict) else None
    except ValidationError:
        return None


def _answer(given: GateAnswer, asked: GatePayload) -> Answer:
    action = asked.action if given.type is DecisionType.APPROVE else None
    if asked.action and given.type is DecisionType.EDIT and given.args is not None:
        action = Action(name=asked.action.name, args=given.args)
    return Answer(
        type=given.type,
        decision=given.decision,
        action=action,
        message=given.message,
        value=given.value,
        reason=given.reason,
        subject=asked.subject,
        route=asked.route,
        key=given.idempotency_key,
    )

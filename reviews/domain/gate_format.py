"""The gate's payload and answer. docs/reference/gate.md is their specification."""

from decimal import Decimal, InvalidOperation
from typing import Literal, Self

from pydantic import Field, model_validator

from .proposals import Action, DecisionType, Evidence, Frozen, Money, RiskName
from .values import Json, JsonObject, digest

MONEY = "x-money"
"""The keyword of an amount: `{"currency": "GBP", "maximum": "80.00"}`. Amounts are decimal text, and
positive unless it has `"allows_zero": true`."""

MUST = "x-must"
"""Beside a `pattern`, what it demands in words: "must name the ombudsman"."""


class GatePayload(Frozen):
    merehaven: Literal[1] = 1
    title: str = Field(min_length=1)
    allowed: tuple[DecisionType, ...] = Field(min_length=1)
    action: Action | None = None
    question: str | None = None
    evidence: tuple[Evidence, ...] = ()
    why: str = ""
    subject: str = ""
    amount: Money | None = None
    risk: RiskName | None = None
    confidence: float | None = Field(default=None, ge=0, le=1)
    signals: tuple[str, ...] = ()
    route: dict[str, str] = Field(default_factory=dict)
    then: tuple[str, ...] = ()
    consequences: dict[DecisionType, str] = Field(default_factory=dict)
    edit_schema: JsonObject | None = None
    response_schema: JsonObject | None = None
    reconciles: str | None = None
    """For a question: the decision whose outcome is unknown, and which a person must settle."""
    refused: str | None = None
    """The decision that the gate has just turned down, because its action had changed."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.action is None and not self.question:
            raise ValueError("it needs an action or a question")
        if self.action is None and {DecisionType.APPROVE, DecisionType.EDIT} & set(self.allowed):
            raise ValueError("only an action can be approved or edited")
        if self.reconciles and self.action:
            raise ValueError("a reconciliation is a question, and has no action")
        if DecisionType.EDIT in self.allowed and not (self.edit_schema or {}).get("properties"):
            raise ValueError("an edit needs an edit_schema with properties")
        if self.amount and self.amount.argument and self._stated_amount() != self.amount.value:
            raise ValueError(f"its amount differs from the action’s “{self.amount.argument}”")
        return self

    def _stated_amount(self) -> Decimal | None:
        args = self.action.args if self.action else {}
        try:
            return Decimal(str(args.get(self.amount.argument or "") if self.amount else None))
        except InvalidOperation:
            return None

    def as_written(self) -> JsonObject:
        """The payload without defaults, so that a field added later changes no paused thread's digest."""
        return {"merehaven": self.merehaven} | super().as_written()

    def digest(self) -> str:
        return self.action.digest() if self.action else digest({"question": self.question})


class GateAnswer(Frozen):
    merehaven: Literal[1] = 1
    type: DecisionType
    decision: str
    digest: str
    args: JsonObject | None = None
    message: str = ""
    value: Json = None
    reason: str = ""
    idempotency_key: str = ""

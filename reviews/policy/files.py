"""A policy as JSON, for version control. docs/reference/policies.md gives the format."""

from typing import Literal

from pydantic import ConfigDict, Field, StrictBool, ValidationError, field_validator

from ..domain.errors import Invalid
from ..domain.mappings import AnswerMapping
from ..domain.proposals import Frozen
from ..domain.values import JsonObject, parse_json, require_exact, storable
from ..domain.words import shorten
from ..rules.ladder import Ladder
from ..rules.terms import MAX_RULES, Approvals, Minutes, Reason, Rule
from ..rules.valuation import AmountSource


class Otherwise(Frozen):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    team: str
    checklist: str
    approvals: Approvals = 1
    deadline_minutes: Minutes = 240
    reasons: tuple[Reason, ...] = ()


class PolicyFile(Frozen):
    """A policy file. Teams and checklists go by name. `agent` and `version` only say where it came from."""

    model_config = ConfigDict(extra="forbid")

    merehaven_policy: Literal[1] = 1
    agent: str = ""
    version: int | None = None
    amounts: tuple[AmountSource, ...] = ()
    rules: tuple[Rule, ...] = Field(max_length=MAX_RULES)
    otherwise: Otherwise
    ladder: Ladder = Ladder()
    approval_minutes: Minutes = 24 * 60
    hold_stops_deadline: StrictBool = False
    mapping: AnswerMapping | None = None

    @field_validator("amounts")
    @classmethod
    def _one_for_each_action(cls, sources: tuple[AmountSource, ...]) -> tuple[AmountSource, ...]:
        if len({source.action for source in sources}) < len(sources):
            raise ValueError("an action is named twice")
        return sources

    def as_document(self) -> JsonObject:
        lists = {"amounts": self.amounts, "rules": self.rules}
        return self.as_json() | {name: [item.as_written() for item in items] for name, items in lists.items()}


def read_policy(text: str, *, name: str) -> PolicyFile:
    try:
        document = parse_json(text)
    except ValueError as error:
        raise Invalid(f"{name} is not valid JSON: {error}." if text.strip() else f"{name} is empty.") from None
    if not isinstance(document, dict):
        raise Invalid(f"{name} must hold one JSON object, as “merehaven policy export” prints it.")
    require_exact(document, field=name)
    try:
        return PolicyFile.model_validate(document)
    except ValidationError as error:
        raise Invalid(f"{name}, {first_fault(error)}") from None


def first_fault(error: ValidationError) -> str:
    """A validation error's first fault as a sentence: where it is, counting from 1, and what is wrong."""
    fault = error.errors()[0]
    where = "".join(f" {step + 1}" if isinstance(step, int) else f" › {step}" for step in fault["loc"])
    known = {"extra_forbidden": "there is no such key", "missing": "this is missing"}
    what = known.get(fault["type"], fault["msg"].removeprefix("Value error, ")).rstrip(".")
    text = f"{where.removeprefix(' › ')}: {what}." if where else f"{what[:1].upper()}{what[1:]}."
    return storable(shorten(text, 400))

"""What an agent asks of a person, in the one shape that every dialect is read into."""

import re
from datetime import MAXYEAR, MINYEAR, datetime
from decimal import Decimal
from enum import StrEnum
from typing import ClassVar, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_validator

from .content import Classified
from .values import Json, JsonObject, digest, to_json
from .words import shorten

RiskName = Literal["high", "medium", "low"]
DOCUMENT: JsonObject = {"type": "string", "contentMediaType": "text/markdown"}
CITATION = re.compile(r"\[([1-9][0-9]?)\]")


def is_document(schema: Json) -> bool:
    return isinstance(schema, dict) and DOCUMENT.items() <= schema.items()


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)

    def as_json(self) -> JsonObject:
        return self.model_dump(mode="json")

    def as_written(self) -> JsonObject:
        """The model as JSON, without the fields that have their default."""
        return self.model_dump(mode="json", exclude_defaults=True)


class DecisionType(StrEnum):
    APPROVE = "approve"
    EDIT = "edit"
    REJECT = "reject"
    RESPOND = "respond"


class Action(Frozen):
    classified: ClassVar[Classified] = Classified(content=("args",), not_content=("name",))

    name: str = Field(min_length=1)
    args: JsonObject = Field(default_factory=dict)

    def digest(self) -> str:
        """What an approval is bound to: SHA-256 over the action's RFC 8785 bytes."""
        return digest(to_json({"name": self.name, "args": self.args}))


class Money(Frozen):
    value: Decimal = Field(max_digits=24, decimal_places=6)
    currency: str = Field(pattern=r"^[A-Z]{3}$")
    argument: str | None = None
    """The action's argument that holds this amount."""

    @classmethod
    def of(cls, value: Decimal, currency: str, *, minor_units: bool = False) -> "Money":
        from babel.numbers import get_currency_precision  # Not at the top: runners import this module.

        return cls(value=value.scaleb(-get_currency_precision(currency)) if minor_units else value, currency=currency)


class Flag(Frozen):
    classified: ClassVar[Classified] = Classified(content=("text",), not_content=("tone",))

    text: str
    tone: Literal["ok", "warn", "bad"] = "warn"


class Evidence(Frozen):
    """One thing that the reviewer should read. `kind` keeps records apart from what is merely said."""

    classified: ClassVar[Classified] = Classified(
        content=("title", "text", "markdown", "data", "source", "version", "flags"), not_content=("kind", "read_at")
    )

    title: str
    kind: Literal["record", "claim", "cited", "analysis"] = "claim"
    source: str = ""
    read_at: AwareDatetime | None = None
    version: str = ""
    text: str = ""
    markdown: str = ""
    data: Json = None
    flags: tuple[Flag, ...] = ()

    @field_validator("read_at")
    @classmethod
    def _in_every_zone(cls, read_at: datetime | None) -> datetime | None:
        if read_at and not MINYEAR < read_at.year < MAXYEAR:
            raise ValueError(f"nothing was read in the year {read_at.year}")
        return read_at

    @property
    def number(self) -> str:
        """The number that a document cites this by: 2 for a cited passage whose title starts with [2]."""
        found = CITATION.match(self.title) if self.kind == "cited" else None
        return found[1] if found else ""


class Proposal(Frozen):
    classified: ClassVar[Classified] = Classified(
        content=("action", "evidence", "title", "why", "question", "subject", "consequences", "fault", "amount_fault"),
        schemas=("edit_schema", "response_schema"),
        not_content=(
            "allowed",
            "amount",
            "risk",
            "confidence",
            "signals",
            "route",
            "then",
            "reconciles",
            "node",
            "rejection_ends_thread",
            "caveats",
        ),
    )

    title: str
    allowed: tuple[DecisionType, ...] = Field(min_length=1)
    action: Action | None = None
    question: str | None = None
    evidence: tuple[Evidence, ...] = ()
    why: str = ""
    subject: str = ""
    amount: Money | None = None
    amount_fault: str = ""
    """Why an action that should have an amount has none."""
    risk: RiskName | None = None
    confidence: float | None = None
    signals: tuple[str, ...] | None = None
    """None in a dialect that has no signals, which is not the same as having raised none."""
    route: dict[str, str] = Field(default_factory=dict)
    then: tuple[str, ...] = ()
    """The steps that follow an approval."""
    edit_schema: JsonObject | None = None
    """The action's editable arguments. Those that it leaves out are locked."""
    response_schema: JsonObject | None = None
    """What a response must look like; None allows any JSON."""
    consequences: dict[DecisionType, str] = Field(default_factory=dict)
    """What each decision will cause, where the usual sentence would mislead."""
    reconciles: str | None = None
    """The decision whose outcome is unknown. Such a review is never superseded or answered automatically."""
    fault: str = ""
    """Why the payload could not be read."""
    node: str = ""
    """For a bare question: the node that asks it."""
    rejection_ends_thread: bool = False
    """Whether Reject is ours, because the agent's format has no way to say no."""
    caveats: tuple[str, ...] = ()
    """What Merehaven cannot check or prevent once this is answered."""

    @property
    def call(self) -> Action | None:
        """The action or, for a bare question, its node and its payload: an answer can release money too."""
        if self.action or not self.node:
            return self.action
        payload: Json = next((piece.data for piece in self.evidence if piece.data is not None), {})
        return Action(name=self.node, args=payload if isinstance(payload, dict) else {"payload": payload})

    def with_reject(self) -> "Proposal":
        """The proposal with Reject on offer. Where the agent's format cannot say no, a rejection ends the thread."""
        if DecisionType.REJECT in self.allowed:
            return self
        ending = "The agent cannot be told no, so the thread is cancelled. The agent does nothing more."
        if self.reconciles:
            ending = "The thread is cancelled, and what became of the action stays unknown."
        changes = {
            "allowed": tuple(kind for kind in DecisionType if kind in self.allowed or kind is DecisionType.REJECT),
            "rejection_ends_thread": True,
            "consequences": self.consequences | {DecisionType.REJECT: ending},
        }
        return self.model_copy(update=changes)

    def without_citations(self) -> "Proposal":
        """The proposal without the passages that it cites from a library, which are about nobody."""
        return self.model_copy(update={"evidence": tuple(piece for piece in self.evidence if piece.kind != "cited")})

    @property
    def own_decisions(self) -> tuple[DecisionType, ...]:
        """The allowed decisions that reach the agent."""
        return tuple(kind for kind in self.allowed if not (kind is DecisionType.REJECT and self.rejection_ends_thread))

    @property
    def documents(self) -> dict[str, str]:
        """The arguments that the schema says are Markdown."""
        schemas = (self.edit_schema or {}).get("properties", {})
        args = self.action.args if self.action else {}
        return {key: text for key, text in args.items() if isinstance(text, str) and is_document(schemas.get(key))}

    @property
    def passages(self) -> dict[str, Evidence]:
        """The evidence that can be cited, by number. Of two with one number, the second is ordinary evidence."""
        found: dict[str, Evidence] = {}
        for piece in self.evidence:
            if piece.number and piece.text and not piece.markdown and piece.data is None:
                found.setdefault(piece.number, piece)
        return found

    @property
    def other_evidence(self) -> list[Evidence]:
        passages = self.passages
        return [piece for piece in self.evidence if passages.get(piece.number) is not piece]


def route_version(proposal: Proposal) -> str:
    return shorten(", ".join(f"{part} {version}" for part, version in sorted(proposal.route.items())), 200)

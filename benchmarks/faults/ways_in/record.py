"""What the harness asked for, did and was told. It is kept outside everything that gets broken."""

import json
import random
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..record import Json
from ..tally import Stage
from .kinds import ASKS_IN_A_NODE, MIDDLEWARE, Kind, Way

REFERENCE = re.compile(r"INV[0-9A-F]{10}")


@dataclass(frozen=True)
class Invoice:
    verdict: str
    """`approve`, `edit` or `reject`. Where a review offers no edit, it is approved."""
    amount: int = 40
    change: Kind | None = None
    """What happens to its question between the first review and the decision."""
    times_out: Stage | None = None
    """The point after which its first call times out."""
    reference: str = field(default_factory=lambda: f"INV{secrets.token_hex(5).upper()}")

    @property
    def args(self) -> Json:
        return {"reference": self.reference, "amount": self.amount}


@dataclass(frozen=True)
class Case:
    """One run of one agent."""

    way: Way
    dialect: str
    invoices: Sequence[Invoice]

    @classmethod
    def at_random(cls, way: Way, dialect: str, rng: random.Random, *, is_troubled: bool) -> "Case":
        changes: list[Kind | None] = [None] * 4
        time_outs: list[Stage | None] = [None] * 8
        if is_troubled:
            time_outs += Stage
            if dialect in ASKS_IN_A_NODE:
                changes += [Kind.REPRICED] * 2
                changes += [] if dialect == "bare" else [Kind.STOPPED_ASKING]
        verdicts = rng.choices(["approve", "edit", "reject"], [5, 2, 3], k=rng.randint(1, 2))
        invoices = [
            Invoice(verdict, rng.randrange(10, 200), rng.choice(changes), rng.choice(time_outs)) for verdict in verdicts
        ]
        return cls(way, dialect, invoices if dialect in MIDDLEWARE else invoices[:1])

    @property
    def references(self) -> list[str]:
        return [invoice.reference for invoice in self.invoices]

    @property
    def name(self) -> str:
        return self.references[0]

    @property
    def input(self) -> Json:
        if self.dialect in MIDDLEWARE:
            return {"messages": [json.dumps([invoice.args for invoice in self.invoices])]}
        return self.invoices[0].args


@dataclass(frozen=True)
class Decision:
    """One that Merehaven acknowledged."""

    id: str
    receipt: str
    reference: str
    releases: Json | None
    """The arguments that the tool may be called with. None for a refusal."""
    sent_at: float


@dataclass(frozen=True)
class Finding:
    """One thing that a manager had to do."""

    case: Case
    trouble: str
    remedy: str
    references: Sequence[str]
    """The invoices that it was about."""
    ids: Sequence[str]
    """The ids by which requests name its thread."""
    sent_at: float

    @property
    def lets_it_run_again(self) -> bool:
        return (self.trouble, self.remedy) == ("may_have_acted", "retry") or self.remedy == "let_it_try_again"

    @property
    def ends_the_case(self) -> bool:
        return self.remedy in ("cancel", "it_acted", "it_did_not_act")


@dataclass(frozen=True)
class Fault:
    kind: Kind
    at: float
    about: str = ""
    """An invoice's reference, or the path of a lost request. Empty if it struck a whole process."""
    back_at: float = 0
    """When each way in had paid an invoice that was approved after it."""


@dataclass
class Record:
    cases: dict[str, Case] = field(default_factory=dict)
    """By the reference of each of its invoices."""
    started_at: dict[str, float] = field(default_factory=dict)
    """By the same references."""
    reviewed_in: dict[str, set[str]] = field(default_factory=dict)
    """By Merehaven's thread: the references that its reviews showed."""
    decisions: list[Decision] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    surprises: list[str] = field(default_factory=list)
    """Sound requests that were refused, and work that never came to rest."""

    def invoice(self, reference: str) -> Invoice:
        return next(each for each in self.cases[reference].invoices if each.reference == reference)

"""What the harness asked for and was told. It is kept outside the stack, where no fault can reach it."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Json = Mapping[str, Any]


class Unexpected(Exception):
    """The thread asks what it would not have asked, had each answer reached its own pause."""


class Script(Protocol):
    """What a thread is given, and how its reviews are answered."""

    @property
    def agent(self) -> str: ...

    @property
    def input(self) -> Json: ...

    def answer(self, reviews: Sequence[Json], turn: int) -> tuple[Json, Json]:
        """One of the open reviews, and the decision for it."""


@dataclass
class Work:
    """A new thread, a decision or a finding, from when it was first sent until the thread came to rest."""

    sent_at: float
    acknowledged_at: float
    done_at: float | None = None
    status: str = ""
    done: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Acknowledged:
    id: str
    receipt: str
    review: str
    is_final: bool
    releases: Json | None
    """The arguments of the action that it approves, if it approves one."""
    sent_at: float
    reference: str = ""
    """That of the action which it approves or rejects, if the action has one."""


@dataclass(frozen=True)
class Finding:
    """What the manager said of a call that may have acted. If it had not, that is leave to run it again."""

    reference: str
    has_acted: bool
    sent_at: float


@dataclass
class Job:
    """One thread that the harness started, with all that it sent to it."""

    script: Script
    thread: str
    work: list[Work] = field(default_factory=list)
    decisions: list[Acknowledged] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    surprise: str = ""


@dataclass
class Record:
    jobs: list[Job] = field(default_factory=list)
    retries: Counter[str] = field(default_factory=Counter)
    """Requests that had to be sent again, by cause."""
    refusals: list[str] = field(default_factory=list)
    """Requests that were sound, and were refused or never answered."""

    @property
    def receipts(self) -> list[str]:
        return [decision.receipt for job in self.jobs for decision in job.decisions]

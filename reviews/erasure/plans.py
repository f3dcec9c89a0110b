"""The plan of an erasure: each thing that was found, and whether it goes or stays."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import Any

from ..domain.errors import Conflict
from ..domain.values import Json
from ..domain.words import counted, listed
from .customers import Customer

LEAVES = (
    "On an Agent Server: its store, and threads that never came to Merehaven.",
    "Whatever an external agent keeps, such as its own checkpoints.",
    "Backups, exports and audit packs made earlier, and whatever the agents sent to their own systems or to a model.",
    "The receipts themselves, without their details: who decided, when, and with what result.",
    "A mention inside a file, and a file that some other review also has.",
    "A name in a published policy, or a mention that is spelt differently.",
    "PostgreSQL’s dead rows and write-ahead log, until it reuses them.",
)
"""What no erasure reaches."""


class ItemKind(StrEnum):
    THREAD = "thread"
    PROBE = "probe"
    RECEIPT = "receipt"
    STORE_ITEM = "store item"
    NOTE = "note"
    """Words that belong to no thread, such as the reason for a stop."""


class Tie(Enum):
    """What connects a thing with the customer."""

    OWN = auto()
    KEY = auto()
    """A store item has their id as its key. So might an invoice's."""
    MENTION = auto()


@dataclass(frozen=True, kw_only=True)
class FoundItem:
    kind: ItemKind
    tie: Tie
    key: Any
    """How erasure finds it again."""
    name: str
    about: str = ""
    namespace: str = ""
    version: Json = None
    """Changes whenever what would be erased of it does."""
    kept_because: str = ""
    """Why it cannot be erased, even if that is asked for."""
    parts: dict[str, int] = field(default_factory=dict)
    """How much goes with it, by noun."""

    @property
    def extent(self) -> str:
        return in_words(self.parts)


@dataclass(frozen=True, kw_only=True)
class ErasureRequest:
    customer: Customer
    with_mentions: bool = False
    key_namespaces: frozenset[str] = frozenset()
    """The store's namespaces in which an item is theirs if it has their id as its key."""

    def takes(self, item: FoundItem) -> bool:
        if item.kept_because:
            return False
        if item.tie is Tie.KEY:
            return item.namespace in self.key_namespaces
        return item.tie is Tie.OWN or self.with_mentions


@dataclass(frozen=True, kw_only=True)
class Plan:
    erased: list[FoundItem]
    left: list[FoundItem]
    obstacle: str
    code: str
    """A digest of all that would be erased. The real run must come to the same one."""

    @property
    def counts(self) -> dict[str, int]:
        counts = dict.fromkeys(("thread", "review", "receipt", "checkpoint", "probe", "store item", "note"), 0)
        for item in self.erased:
            counts[item.kind.value] += 1
            for noun, count in item.parts.items():
                counts[noun] += count
        return counts

    @property
    def extent(self) -> str:
        return in_words(self.counts)

    def keys_of(self, kind: ItemKind) -> list[Any]:
        return [item.key for item in self.erased if item.kind is kind]


class PlanChanged(Conflict):
    def __init__(self) -> None:
        super().__init__("Nothing was erased, because this is not what a dry run showed. Read the plan as it is now.")


def in_words(counts: dict[str, int]) -> str:
    found = [counted(count, noun) for noun, count in counts.items() if count]
    return listed(found, "and") if found else ""

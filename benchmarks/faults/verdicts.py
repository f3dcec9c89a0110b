"""What each part of a run is judged by: its invariants, and the controls which show that those can break."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..tables import markdown

_BREACHES_SHOWN = 5


@dataclass(frozen=True)
class Control:
    removed: str
    invariant: str
    """The one that must break. A breach of any other does not count."""
    breaches: Sequence[str]


def invariants_table(breaches: Mapping[str, Sequence[str]]) -> Iterator[str]:
    yield markdown(["Invariant", "Breaches"], [[name, len(found)] for name, found in breaches.items()])
    for name, found in breaches.items():
        if found:
            yield "\n".join([f"BROKEN: {name}", *(f"- {breach}" for breach in found[:_BREACHES_SHOWN])])


def controls_table(controls: Sequence[Control]) -> Iterator[str]:
    rows = [[each.removed, each.invariant, len(each.breaches) or "NOT CAUGHT"] for each in controls]
    yield markdown(["Without the", "Invariant that must break", "Breaches"], rows)
    yield "\n".join(f"- {each.breaches[0]}" for each in controls if each.breaches)

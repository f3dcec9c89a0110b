"""Earlier versions of a review's proposal. Each edit or response that starts the count again makes a new one."""

from dataclasses import dataclass

from ...domain.snapshots import Snapshot
from ...domain.words import listed
from ...models import Review


@dataclass(frozen=True)
class EarlierVersion:
    snapshot: Snapshot
    changed_by: str
    """The names of those who have changed it since."""


def earlier_version(review: Review, version: int) -> EarlierVersion:
    """The proposal as it was at this version, from the receipt of the decision that ended it."""
    later = review.decisions.filter(round__gt=version).select_related("person", "receipt__details")
    openers = {decision.round: decision for decision in later.order_by("-receipt__sequence")}
    changes = [openers[number] for number in sorted(openers)]
    shown = (changes[0].receipt.content or {}).get("shown") if changes else None
    names = dict.fromkeys(str(decision.person) for decision in changes)
    return EarlierVersion(
        snapshot=Snapshot.model_validate(shown) if shown else review.snapshot,
        changed_by=listed(names, "and") if names else "Someone",
    )

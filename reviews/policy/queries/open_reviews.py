"""The open reviews that a version of a policy could still be applied to, and what that would move."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Exists, OuterRef, QuerySet

from ...core.access import require
from ...domain.roles import ADMINS
from ...models import Decision, Person, Policy, Review, ReviewStatus
from ...models.policy import CONTENT
from ...routing.rerouting import Rerouter

MOST_AT_ONCE = 500
_MOST_LISTED = 20
_VERSIONS_COMPARED = 20


def undecided_before(policy: Policy) -> QuerySet[Review]:
    """The agent's open reviews of other versions, on which nobody has given a decision."""
    rows = Review.objects.filter(agent=policy.agent_id, status=ReviewStatus.OPEN, frozen__isnull=False)
    rows = rows.filter(~Exists(Decision.objects.filter(review=OuterRef("pk"))), pause__reconciles=False)
    return rows.exclude(policy=policy.pk).order_by("number")


def has_reviews_to_move(policy: Policy) -> bool:
    """Whether an undecided review is under other terms. Amounts do not count, since every open review takes them."""
    same = {name: getattr(policy, name) for name in CONTENT if name != "amounts"}
    versions = Policy.objects.filter(agent=policy.agent_id, number__isnull=False)[:_VERSIONS_COMPARED]
    alike = [each.pk for each in versions if all(getattr(each, name) == value for name, value in same.items())]
    return undecided_before(policy).exclude(policy__in=alike).exists()


@dataclass
class Outlook:
    count: int = 0
    last_number: int = 0
    """That of the last review that was looked at, so that no later one is moved unseen."""
    has_more: bool = False
    reads_scores: bool = False
    """Whether the policy has rules that this leaves out, since they act on a judge's scores."""
    moving: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    listed: list[tuple[Review, list[str]]] = field(default_factory=list)
    """The first of those that would move, among those that the viewer may see."""

    @property
    def by_kind(self) -> list[tuple[str, int]]:
        return self.kinds.most_common()

    @property
    def unlisted(self) -> int:
        return self.moving - len(self.listed)


def outlook(policy: Policy, viewer: Person, *, now: datetime) -> Outlook:
    """What applying the policy would do to the oldest of its agent's undecided reviews."""
    require(viewer, ADMINS)
    found = Outlook(reads_scores=policy.terms.reads_scores)
    rerouter = Rerouter(policy, now=now)
    rows = undecided_before(policy).select_related("pause", "team").defer("search", "pause__payload")
    rows = rows.prefetch_related("policy")
    for review in rows[: MOST_AT_ONCE + 1].iterator(chunk_size=100):
        if found.count == MOST_AT_ONCE:
            found.has_more = True
            break
        found.count += 1
        found.last_number = review.number
        if moves := rerouter.reroute(review).moves:
            found.moving += 1
            found.kinds.update(moves)
            if review.team_id in viewer.team_ids and len(found.listed) < _MOST_LISTED:
                found.listed.append((review, moves))
    return found

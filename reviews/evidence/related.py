"""Finding the reviews that are like one: its possible duplicates, and earlier cases of its counterparty or subject."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from ..core.paging import capped_count
from ..domain.proposals import DecisionType
from ..domain.snapshots import Snapshot
from ..domain.words import label, listed
from ..models import Receipt, ReceiptKind, Review, ReviewKey, ReviewStatus
from .arguments import Argument, arguments_of
from .identity import (
    counterparty_in,
    duplicate_key,
    identifying,
    is_same_amount,
    likely_amount,
    party_key,
    references_in,
)
from .titles import amount_of

_DUPLICATES_READ = 20
_DUPLICATES_SHOWN = 2
_EARLIER_SHOWN = 5
_RESULTS = {
    DecisionType.APPROVE: "approved",
    DecisionType.EDIT: "edited and approved",
    DecisionType.REJECT: "rejected",
    DecisionType.RESPOND: "answered",
}
RELEASES = (DecisionType.APPROVE, DecisionType.EDIT)


@dataclass(frozen=True)
class Duplicate:
    review: Review
    shared: str
    """What is the same, in words."""
    outcome: Receipt | None
    may_open: bool

    @property
    def result(self) -> str:
        return _RESULTS[DecisionType(self.review.result)]


@dataclass(frozen=True)
class EarlierCase:
    review: Review
    name: str
    amount: str


@dataclass(frozen=True)
class EarlierCases:
    noun: str
    """What they share: "supplier", or "subject"."""
    cases: list[EarlierCase]
    count: int


def save_keys(review: Review, *snapshots: Snapshot) -> None:
    """Make a real review findable as these snapshots show it. An edit adds to its keys, and takes none away."""
    keys = {duplicate_key(each.proposal, each.display, review.subject) for each in snapshots}
    keys |= {key for each in snapshots for key in party_keys(each, review.subject).values()}
    rows = [ReviewKey(review=review, key=key, opened_at=review.created_at) for key in keys if key]
    ReviewKey.objects.bulk_create(rows, ignore_conflicts=True)


def party_keys(snapshot: Snapshot, subject: str) -> dict[str, UUID]:
    """The keys of its counterparty and of its subject, under what each is called."""
    keys = {}
    if party := counterparty_in(arguments_of(snapshot.proposal, snapshot.display), snapshot.display):
        noun = party.label.lower().removesuffix(" id").removesuffix(" name")
        keys["recipient" if noun == "to" else noun] = party_key(party.value)
    if subject and party_key(subject) not in keys.values():
        keys["subject"] = party_key(subject)
    return keys


def duplicates_of(review: Review, *, among: QuerySet[Review], openable: QuerySet[Review]) -> list[Duplicate]:
    """Other reviews of the same action with the same identifying arguments. Those that were released come first."""
    shown = review.current
    key = duplicate_key(shown.proposal, shown.display, review.subject)
    if key is None:
        return []
    rows = among.filter(keys__key=key).exclude(pk=review.pk).exclude(status=ReviewStatus.WITHDRAWN)
    if review.closed_at:
        rows = rows.filter(created_at__lt=review.closed_at)
    rows = rows.defer("frozen", "amended", "search").order_by("-keys__opened_at")
    found = list(rows[:_DUPLICATES_READ])
    if len(found) == _DUPLICATES_READ and not any(other.result in RELEASES for other in found):
        found += rows.filter(result__in=RELEASES)[:1]  # A run of refusals must not hide the one that was paid.
    if not found:
        return []
    found = sorted(found, key=lambda other: other.result not in RELEASES)[:_DUPLICATES_SHOWN]
    may_open = set(openable.filter(pk__in=[other.pk for other in found]).values_list("pk", flat=True))
    outcomes = Receipt.objects.filter(review__in=may_open, kind=ReceiptKind.OUTCOME).select_related("details")
    latest = {receipt.review_id: receipt for receipt in outcomes.order_by("sequence")}
    return [Duplicate(other, _shared(shown, other), latest.get(other.pk), other.pk in may_open) for other in found]


def _shared(snapshot: Snapshot, other: Review) -> str:
    """What is the same in the two. The amount is compared as it now stands, after any edit."""
    arguments = arguments_of(snapshot.proposal, snapshot.display)
    same = identifying(arguments, snapshot.display)
    amount = likely_amount(arguments)
    other_amount = likely_amount(arguments_of(other.current.proposal, other.current.display))
    if amount is None or other_amount is None:
        return _in_words(same, arguments)
    same = [each for each in same if each.name != amount.name]
    if is_same_amount(amount, other_amount):
        return _in_words([*same, amount], arguments)
    return f"{_in_words(same, arguments)}, for another amount"


def _in_words(same: list[Argument], arguments: list[Argument]) -> str:
    if not same or len(same) == len(arguments) or len(same) > 4:
        return "action and arguments"
    words = ("recipient" if each.label == "To" else each.label for each in same)
    return listed((word if word.isupper() else word.lower() for word in words), "and")


def earlier_cases(review: Review, *, among: QuerySet[Review]) -> EarlierCases | None:
    """The latest of the reviews that opened before this one with the same counterparty or subject."""
    keys = party_keys(review.current, review.subject)
    if not keys:
        return None
    earlier = ReviewKey.objects.filter(opened_at__lt=review.created_at, review__in=among)
    # One query for each key, since each can then stop after its first few rows.
    latest = {
        noun: list(earlier.filter(key=key).order_by("-opened_at").values_list("review", flat=True)[:_EARLIER_SHOWN])
        for noun, key in keys.items()
    }
    ids = {review_id for each in latest.values() for review_id in each}
    if not ids:
        return None
    rows = Review.objects.filter(pk__in=ids, frozen__isnull=False).defer("search").order_by("-created_at")
    count = len(ids)
    if count >= _EARLIER_SHOWN:
        count = capped_count(earlier.filter(key__in=keys.values()), 100)
    noun = listed(noun for noun, each in latest.items() if each)
    return EarlierCases(noun, [_as_earlier(other, review) for other in rows[:_EARLIER_SHOWN]], count)


def _as_earlier(other: Review, review: Review) -> EarlierCase:
    """An earlier case of the same action goes by its reference, such as an invoice's number."""
    shown = other.current
    arguments = arguments_of(shown.proposal, shown.display)
    action = shown.proposal.action
    own_action = review.snapshot.proposal.action
    party = counterparty_in(arguments, shown.display)
    references = [each for each in references_in(arguments) if party is None or each.name != party.name]
    name = other.title
    if action and references:
        is_alike = own_action is not None and own_action.name == action.name
        name = references[0].written() if is_alike else f"{label(action.name)} · {references[0].written()}"
    return EarlierCase(other, name, amount_of(shown.proposal, arguments))

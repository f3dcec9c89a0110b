"""Finding what is stored about a customer, and what a legal hold covers."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Length, StrIndex, Upper

from ..models import Details, LegalHold, ProbeCase, Receipt, ReceiptKind, Review, Run, Thread, ThreadStatus
from ..models.content import owners_matching
from .customers import SHORTEST_DISTINCTIVE_ID, Customer

ENDED = (ThreadStatus.FINISHED, ThreadStatus.CANCELLED)


@dataclass
class Mentions:
    """Where a customer is named, whether or not it is theirs."""

    threads: set[UUID] = field(default_factory=set)
    probe_cases: set[UUID] = field(default_factory=set)
    receipts: set[UUID] = field(default_factory=set)
    """Those that belong to no thread and no probe."""


def _held(holds: QuerySet[LegalHold]) -> QuerySet[LegalHold, Any]:
    return holds.values(name=Upper("customer"))


def under_hold(holds: QuerySet[LegalHold] | None = None) -> Q:
    """A filter for the threads that `own_threads` would find for anyone under these holds, or under any."""
    holds = LegalHold.objects.all() if holds is None else holds
    reviews = Review.objects.alias(name=Upper("subject")).filter(name__in=_held(holds))
    reviewed = Exists(reviews.filter(pause__thread=OuterRef("pk")))
    source_reviewed = Exists(reviews.filter(pause__thread=OuterRef("forked_from")))
    own = Exists(holds.filter(customer__iexact=OuterRef("subject")))
    quoted = Upper(Cast(Func(_text("customer"), function="to_json"), TextField()))
    distinctive = holds.alias(size=Length("customer")).filter(size__gte=SHORTEST_DISTINCTIVE_ID)

    def holding(name: str) -> Exists:
        return Exists(distinctive.alias(at=StrIndex(Upper(Cast(OuterRef(name), TextField())), quoted)).filter(at__gt=0))

    in_input = Run.objects.filter(holding("input"), thread=OuterRef("pk"))
    return Q(own) | Q(reviewed) | Q(source_reviewed) | Q(subject="") & (Q(holding("values")) | Q(Exists(in_input)))


def others_under_hold(customer: Customer) -> list[str]:
    """The ids of everyone else who is under a hold."""
    return sorted(set(LegalHold.objects.exclude(customer__iexact=customer.id).values_list("customer", flat=True)))


def holds_covering(thread_ids: Collection[UUID], held_ids: list[str]) -> dict[UUID, list[str]]:
    """For each of these threads that a hold on one of these ids covers, those ids."""
    threads = Thread.objects.values_list("pk", flat=True)
    covered = list(threads.filter(under_hold(LegalHold.objects.filter(customer__in=held_ids)), pk__in=thread_ids))
    found = defaultdict(list)
    for held_id in held_ids if covered else ():
        for thread_id in threads.filter(under_hold(LegalHold.objects.filter(customer=held_id)), pk__in=covered):
            found[thread_id].append(held_id)
    return dict(found)


def details_not_held() -> QuerySet[Details]:
    """The details that may be erased: not those under a hold, nor an erasure's own, which prove it."""
    rows = Details.objects.alias(name=Upper("customer")).exclude(name__in=_held(LegalHold.objects.all()))
    return rows.exclude(receipt__kind=ReceiptKind.ERASURE)


def _text(name: str) -> Cast:
    return Cast(name, TextField())


def own_threads(customer: Customer) -> set[UUID]:
    """The threads about the customer, those with no subject that hold the id as a whole value, and their forks."""
    found = set(Thread.objects.filter(subject__iexact=customer.id).values_list("pk", flat=True))
    reviews = Review.objects.filter(subject__iexact=customer.id, pause__isnull=False)
    found |= set(reviews.values_list("pause__thread", flat=True))
    if customer.has_distinctive_id:
        quoted = json.dumps(customer.id, ensure_ascii=False)
        unnamed = Thread.objects.filter(subject="")
        rows = unnamed.alias(state=_text("values"), given=_text("runs__input"))
        found |= set(rows.filter(Q(state__icontains=quoted) | Q(given__icontains=quoted)).values_list("pk", flat=True))
    forks = found
    while forks := set(Thread.objects.filter(forked_from__in=forks, erased_at=None).values_list("pk", flat=True)):
        found |= forks
    return found


def own_details(customer: Customer) -> QuerySet[Details]:
    """The details of receipts about the customer that belong to no thread: their holds, and searches for them."""
    return Details.objects.filter(customer__iexact=customer.id, receipt__thread=None)


def mentions_of(customer: Customer) -> Mentions:
    """Search every content field. It reads every row that has one, so it is slow on a large database."""
    found = Mentions(
        threads=owners_matching(Thread, customer.pattern), probe_cases=owners_matching(ProbeCase, customer.pattern)
    )
    reviews = Review.objects.filter(pk__in=owners_matching(Review, customer.pattern))
    text = Func(F("body"), Value("UTF8"), function="convert_from", output_field=TextField())
    details = Details.objects.alias(text=text).filter(text__iregex=customer.pattern)
    # A receipt's details are JSON kept as bytes, which the search of content fields passes over.
    receipt_ids = {*details.values_list("pk", flat=True), *owners_matching(Receipt, customer.pattern)}
    places = [
        *reviews.values_list("pause__thread", "probe__case", "pk"),
        *Receipt.objects.filter(pk__in=receipt_ids).values_list("thread", "review__probe__case", "pk"),
    ]
    for thread_id, case_id, pk in places:
        if thread_id:
            found.threads.add(thread_id)
        elif case_id:
            found.probe_cases.add(case_id)
        else:
            found.receipts.add(pk)
    return found

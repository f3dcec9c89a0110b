"""Finding what is stored about a customer, and what a legal hold covers."""

import json
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Length, StrIndex, Upper

from ..domain.customers import SHORTEST_TELLING_ID, Customer
from ..models import Details, Draft, LegalHold, Pause, ReceiptKind, Review, Run, Thread, ThreadStatus

ENDED = (ThreadStatus.FINISHED, ThreadStatus.CANCELLED)


def _held() -> QuerySet[LegalHold, Any]:
    return LegalHold.objects.values(name=Upper("customer"))


def under_hold() -> Q:
    """For threads: those that `own_threads` would find for anyone who is under a hold."""
    reviews = Review.objects.alias(name=Upper("subject")).filter(pause__thread=OuterRef("pk"), name__in=_held())
    own = LegalHold.objects.filter(customer__iexact=OuterRef("subject"))
    quoted = Upper(Cast(Func(_text("customer"), function="to_json"), TextField()))
    telling = LegalHold.objects.alias(size=Length("customer")).filter(size__gte=SHORTEST_TELLING_ID)

    def holding(field: str) -> Exists:
        return Exists(telling.alias(at=StrIndex(Upper(Cast(OuterRef(field), TextField())), quoted)).filter(at__gt=0))

    in_input = Run.objects.filter(holding("input"), thread=OuterRef("pk"))
    return Q(Exists(own)) | Q(Exists(reviews)) | Q(subject="") & (Q(holding("values")) | Q(Exists(in_input)))


def details_not_held() -> QuerySet[Details]:
    """An erasure's own details are what proves it, so they are never erased."""
    rows = Details.objects.alias(name=Upper("customer")).exclude(name__in=_held())
    return rows.exclude(receipt__kind=ReceiptKind.ERASURE)


def _text(field: str) -> Cast:
    return Cast(field, TextField())


def own_threads(customer: Customer) -> set[UUID]:
    """Those about the customer, and those with no subject whose state has the id as a whole value."""
    found = set(Thread.objects.filter(subject__iexact=customer.id).values_list("pk", flat=True))
    reviews = Review.objects.filter(subject__iexact=customer.id, pause__isnull=False)
    found |= set(reviews.values_list("pause__thread", flat=True))
    if customer.is_telling:
        quoted, unnamed = json.dumps(customer.id, ensure_ascii=False), Thread.objects.filter(subject="")
        rows = unnamed.alias(state=_text("values"), given=_text("runs__input"))
        found |= set(rows.filter(Q(state__icontains=quoted) | Q(given__icontains=quoted)).values_list("pk", flat=True))
    return found


def details_mentioning(customer: Customer) -> QuerySet[Details]:
    text = Func(F("body"), Value("UTF8"), function="convert_from", output_field=TextField())
    return Details.objects.alias(text=text).filter(text__iregex=customer.pattern)


def threads_mentioning(customer: Customer) -> set[UUID]:
    """It reads every row that holds content, so it is slow on a large database."""
    places = (
        (Thread, "pk", ("subject", "values", "cause")),
        (Run, "thread", ("input",)),
        (Pause, "thread", ("payload", "cause")),
        (Review, "pause__thread", ("frozen", "amended", "subject")),
        (Draft, "review__pause__thread", ("fields",)),
    )
    found = set(details_mentioning(customer).values_list("receipt__thread", flat=True))
    for model, thread, fields in places:
        for field in fields:
            rows = model._default_manager.alias(text=_text(field)).filter(text__iregex=customer.pattern)
            found |= set(rows.values_list(thread, flat=True))
    return found - {None}

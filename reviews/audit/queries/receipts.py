"""Searching the log. Every filter reads an indexed column, and none reads a receipt's bytes or its details'."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db.models import BinaryField, Exists, Func, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Concat

from ...core.access import receipts_for
from ...domain.errors import Invalid
from ...domain.proposals import DecisionType
from ...domain.words import shorten
from ...models import CONTROL_KINDS, ActorType, Agent, PauseStatus, Person, Receipt, ReceiptKind, Unreported, Unsealed
from ..searches import AUTOMATIC, CONTROLS, UNREPORTED, Search

ORDER = ("at", "sequence")

_LOOKUPS = {
    "start": "at__gte",
    "end": "at__lt",
    "decision": "result",
    "customer": "details__customer__iexact",
    "min_amount": "details__amount__gte",
    "max_amount": "details__amount__lte",
    "currency": "details__currency__iexact",
    "policy": "policy",
    "thread": "thread",
    "review": "review",
    "upto": "leaf__lt",
}
_KIND_GROUPS = {
    AUTOMATIC: Q(kind=ReceiptKind.DECISION, actor_type=ActorType.POLICY),
    CONTROLS: Q(kind__in=CONTROL_KINDS),
}


def found_by(search: Search, viewer: Person) -> QuerySet[Receipt]:
    rows = population(search, viewer)
    if not search.sample:
        return rows
    text = Concat(Value(f"{search.seed}:"), Cast("id", TextField()), output_field=TextField())
    rank = Func(text, template="sha256(convert_to(%(expressions)s, 'UTF8'))", output_field=BinaryField())
    return receipts_for(viewer).filter(pk__in=list(rows.order_by(rank).values_list("pk", flat=True)[: search.sample]))


def population(search: Search, viewer: Person) -> QuerySet[Receipt]:
    """What matches, before any sample is drawn from it."""
    rows = receipts_for(viewer)
    search.check()
    rows = rows.filter(**{lookup: getattr(search, name) for name, lookup in _LOOKUPS.items() if name in search.terms})
    if search.kind:
        rows = rows.filter(_KIND_GROUPS.get(search.kind, Q(kind=search.kind)))
    # By id, which the planner has statistics for. Behind a join it would not know a busy agent from an idle one.
    agent_id = _id_of(Agent.objects.filter(name=search.agent), "agent", search.agent) if search.agent else None
    if agent_id:
        rows = rows.filter(agent=agent_id)
    if search.reviewer:
        people = Person.objects.filter(username__iexact=search.reviewer)
        rows = rows.filter(actor=_id_of(people, "reviewer", search.reviewer))
    return rows.filter(_ended_as(search, agent_id)) if search.outcome else rows


def _id_of(rows: QuerySet[Any], field: str, name: str) -> UUID:
    found: UUID | None = rows.values_list("pk", flat=True).first()
    if found is None:
        raise Invalid.at(field, f"There is no {field} “{shorten(name, 40)}”.")
    return found


def _ended_as(search: Search, agent_id: UUID | None) -> Q:
    """A filter for all receipts of the reviews with this outcome, so that it combines with who decided."""
    if search.outcome == UNREPORTED and search.upto is None:  # The receipts say the same, once all have been read.
        waiting = Unreported.objects.filter(agent=agent_id) if agent_id else Unreported.objects.all()
        return Q(review__in=waiting.values("review"))
    same = Receipt.objects.filter(review=OuterRef("review"))
    same = same if search.upto is None else same.filter(leaf__lt=search.upto)
    if search.outcome != UNREPORTED:
        return Q(Exists(same.filter(result=search.outcome)))
    approved = same.filter(result=PauseStatus.APPLIED, parent__result__in=[DecisionType.APPROVE, DecisionType.EDIT])
    approved = approved.filter(review__pause__told_no=False)
    return Q(Exists(approved), ~Exists(same.filter(kind=ReceiptKind.OUTCOME)))


def settled(rows: QuerySet[Receipt]) -> QuerySet[Receipt]:
    """Leave out unsealed receipts. With `unsealed=None` the planner would expect one row and loop over millions."""
    return rows.filter(~Exists(Unsealed.objects.filter(receipt=OuterRef("pk"))))


def history_of(agent_ids: Collection[UUID]) -> QuerySet[Receipt]:
    """The changes of control over these agents, with those over all agents at once."""
    own = Q(agent__in=agent_ids, kind__in=["agent", "policy", "control"])
    return Receipt.objects.filter(own | Q(agent=None, kind="control"), thread=None, kind__in=CONTROL_KINDS)


def with_their_cases(rows: QuerySet[Receipt]) -> list[QuerySet[Receipt]]:
    """The receipts, and the others of their reviews and threads, which say what came of them."""
    return [
        rows,
        Receipt.objects.filter(review__in=rows.values("review")),
        Receipt.objects.filter(review=None, thread__in=rows.values("thread")),
    ]

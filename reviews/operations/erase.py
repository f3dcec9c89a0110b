"""Erasing a customer, and the legal holds that forbid it."""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from ..domain.customers import Customer
from ..domain.errors import Conflict, Invalid
from ..domain.roles import ADMINS
from ..domain.words import counted, listed
from ..ledger.append import Actor, append
from ..models import Alarm, Details, LegalHold, Person, Promotion, ReceiptKind, Review, Stop, Thread
from ..queries import customers
from ..queries.access import one, require
from ..runtime import forgetting
from ..runtime.base import run_lock
from .accounts import require_admin
from .forget import details_of, erase_details, hosted_ids, lock_erasure, wipe_threads
from .messages import check_message

_MOST_NAMED = 50


def _in_words(counts: dict[str, int]) -> str:
    return listed((counted(count, noun) for noun, count in counts.items() if count), "and")


@dataclass
class Findings:
    threads: set[UUID] = field(default_factory=set)
    receipts: set[UUID] = field(default_factory=set)
    """Those that belong to no thread."""
    items: set[forgetting.StoreKey] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.threads or self.receipts or self.items)

    def __str__(self) -> str:
        counts = {"thread": len(self.threads), "other receipt": len(self.receipts), "store item": len(self.items)}
        return _in_words(counts)


@dataclass(frozen=True)
class Erasure:
    counts: dict[str, int]
    mentions: Findings
    """What names the customer but is not theirs, and is left."""
    held: Findings
    """What names the customer, and is kept under someone else's legal hold."""
    remote: list[str]
    """Threads whose checkpoints are on an Agent Server, and must be deleted there."""
    obstacle: str
    others: list[tuple[str, str]]
    """Each thread that only names the customer, with whose it is."""

    @property
    def is_empty(self) -> bool:
        return not any(self.counts.values())

    @property
    def extent(self) -> str:
        return _in_words(self.counts)


def erase(
    *, customer: Customer, reason: str, with_mentions: bool = False, dry_run: bool, by: Actor, now: datetime
) -> Erasure:
    """All of it or none. A dry run reports an obstacle, where the real thing raises it."""
    require_admin(by)
    customer.check()
    check_message(reason)
    if customer.is_named_in(reason):
        raise Invalid.at("reason", "The reason is kept for good, so it must not name the customer. Give a case number.")
    with transaction.atomic():
        lock_erasure()
        own = _own(customer)
        mentions, held = _mentions(customer, own)
        held.items |= own.items & _held_items()
        own.items -= held.items
        if with_mentions:
            own = Findings(own.threads | mentions.threads, own.receipts | mentions.receipts, own.items | mentions.items)
        rows = Thread.objects.filter(pk__in=own.threads).select_related("agent__server").defer("values").order_by("pk")
        threads = list(rows if dry_run else rows.select_for_update(no_key=True, of=["self"]))
        receipts = own.receipts | details_of(threads)
        counts = {
            "thread": len(threads),
            "review": Review.objects.filter(pause__thread__in=threads).count(),
            "receipt": len(receipts),
            "checkpoint": forgetting.count_checkpoints(hosted_ids(threads)),
            "store item": len(own.items),
        }
        remote = [f"{each.graph_thread_id} on {each.agent.server}" for each in threads if each.agent.server]
        naming = Thread.objects.filter(pk__in=mentions.threads).only("subject").order_by("created_at")[:_MOST_NAMED]
        others = [(str(thread), thread.subject or "no subject") for thread in naming]
        left = Findings() if with_mentions else mentions
        erasure = Erasure(counts, left, held, remote, _obstacle(customer, threads), others)
        if dry_run or (erasure.is_empty and not erasure.obstacle):
            return erasure
        if erasure.obstacle:
            raise Conflict(erasure.obstacle)
        wipe_threads(threads, now=now)
        forgetting.delete_items(sorted(own.items))
        for model in (Stop, Promotion) if with_mentions and customer.words else ():
            model._default_manager.filter(message__iregex=customer.pattern).update(message="")
        details = {"cause": "request", "reason": reason, "counts": counts, "with_mentions": with_mentions}
        # Read again: wiping the reviews waited for anyone who was adding to them.
        erase_details(receipts | details_of(threads), "Erased a customer", details, by=by, now=now)
    return erasure


def _own(customer: Customer) -> Findings:
    unattached = Details.objects.filter(customer__iexact=customer.id, receipt__thread=None)
    receipts = set(unattached.values_list("pk", flat=True))
    return Findings(customers.own_threads(customer), receipts, forgetting.items_filed_under([customer.id]))


def _mentions(customer: Customer, own: Findings) -> tuple[Findings, Findings]:
    """What could be erased too, and what a hold keeps."""
    if not customer.words:
        return Findings(), Findings()
    in_checkpoints = Q(graph_thread_id__in=forgetting.threads_mentioning(customer), agent__server=None)
    rows = Thread.objects.filter(Q(pk__in=customers.threads_mentioning(customer)) | in_checkpoints)
    threads = set(rows.values_list("pk", flat=True)) - own.threads
    unattached = customers.details_mentioning(customer).filter(receipt__thread=None)
    receipts = set(unattached.exclude(receipt__kind=ReceiptKind.ERASURE).values_list("pk", flat=True)) - own.receipts
    items = forgetting.items_mentioning(customer) - own.items
    held = Findings(
        set(Thread.objects.filter(customers.under_hold(), pk__in=threads).values_list("pk", flat=True)),
        receipts - set(customers.details_not_held().filter(pk__in=receipts).values_list("pk", flat=True)),
        items & _held_items(),
    )
    return Findings(threads - held.threads, receipts - held.receipts, items - held.items), held


def _held_items() -> set[forgetting.StoreKey]:
    return forgetting.items_filed_under(list(LegalHold.objects.values_list("customer", flat=True)))


def _obstacle(customer: Customer, threads: list[Thread]) -> str:
    def some(found: list[Thread]) -> str:
        return listed([*map(str, found[:5]), *[f"{len(found) - 5:,} more"] * (len(found) > 5)], "and")

    if LegalHold.objects.filter(customer__iexact=customer.id).exists():
        return "This customer is under a legal hold. Nothing can be erased until it is released."
    if shared := list(Thread.objects.filter(customers.under_hold(), pk__in=[each.pk for each in threads])):
        return f"Another customer’s legal hold covers {some(shared)}."
    if live := [thread for thread in threads if thread.status not in customers.ENDED]:
        return f"{some(live)} {'has' if len(live) == 1 else 'have'} not ended. Decide or cancel what is live first."
    if busy := [thread for thread in threads if not forgetting.is_at_rest(_run_lock(thread))]:
        return f"A worker is still finishing with {some(busy)}. Try again in a moment."
    if Alarm.objects.filter(thread__in=threads, cleared_at=None).exists():
        return "One of the threads has an alarm. A manager must look into it and clear it first."
    return ""


def _run_lock(thread: Thread) -> str:
    return run_lock(thread.graph_thread_id, thread.agent.server.url if thread.agent.server else "")


def place_hold(*, customer: Customer, reason: str, by: Person, now: datetime) -> LegalHold:
    require(by, ADMINS)
    customer.check()
    check_message(reason, required=True)
    with transaction.atomic():
        lock_erasure()
        hold = LegalHold.objects.create(customer=customer.id, reason=reason, placed_by=by, placed_at=now)
        _record(hold, "Placed a legal hold", reason, by, now)
    return hold


def release_hold(*, hold_id: UUID, reason: str, by: Person, now: datetime) -> None:
    require(by, ADMINS)
    check_message(reason, required=True)
    with transaction.atomic():
        lock_erasure()
        hold = one(LegalHold.objects.all(), hold_id)
        _record(hold, "Released a legal hold", reason, by, now)
        hold.delete()


def _record(hold: LegalHold, summary: str, message: str, by: Person, now: datetime) -> None:
    details = {"change": "legal_hold", "hold": hold.pk, "message": message, "about": {"customer": hold.customer}}
    append(ReceiptKind.HOLD, summary, details, by=by, at=now)

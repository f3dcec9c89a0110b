"""Pruning and erasing what has been kept long enough. A legal hold keeps all of a customer's threads."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from ..controls.queries import is_restore_stopped
from ..models import ActorType, Alarm, Receipt, ReceiptKind, Thread, Version
from ..runtime import database
from ..runtime.agents import hosted_agents
from ..runtime.checkpoints.erasing import delete_checkpoints, delete_expired_items
from .delete_remote import delete_remote
from .queries import ENDED, details_not_held, under_hold
from .wipe import details_of, erase_details, lock_erasure, wipe_threads

_BATCH = 200


def apply_retention(*, now: datetime) -> bool:
    """Prune one batch and erase one, then delete on Agent Servers what has been erased. True if there may be more."""
    if is_restore_stopped():  # The backup lacks any later legal hold, which someone may yet place again.
        return False
    hosted = Thread.objects.filter(agent__in=hosted_agents())
    pruned = _prune(hosted, now - timedelta(days=settings.MEREHAVEN_CHECKPOINT_DAYS), now)
    for version in Version.objects.exclude(checkpoint_expiry=None):
        pruned = max(pruned, _apply_own_expiry(version, now))
    delete_expired_items()
    expired = _expire(now - timedelta(days=settings.MEREHAVEN_RECEIPT_DAYS), now)
    delete_remote(by=ActorType.SYSTEM, now=now)
    return max(pruned, expired) >= _BATCH


def _locked(rows: QuerySet[Thread], cutoff: datetime) -> list[Thread]:
    lock_erasure()
    alarmed = Exists(Alarm.objects.filter(thread=OuterRef("pk"), cleared_at=None))
    due = rows.filter(~under_hold(), ~alarmed, status__in=ENDED, updated_at__lt=cutoff).select_related("agent")
    return list(due.defer("values").select_for_update(no_key=True, skip_locked=True, of=["self"])[:_BATCH])


def _apply_own_expiry(version: Version, now: datetime) -> int:
    """Apply the `checkpointer.ttl` of the version's project."""
    own = Thread.objects.filter(agent=version.agent_id, version=version.name)
    cutoff = now - timedelta(minutes=version.checkpoint_expiry["minutes"])
    if version.checkpoint_expiry["strategy"] == "delete":
        return _prune(own, cutoff, now)
    from ..runtime.checkpoints.saving import keep_latest  # It imports LangGraph, which a scheduler seldom needs.

    untrimmed = own.filter(Q(trimmed_at=None) | Q(trimmed_at__lt=F("updated_at")), pruned_at=None)
    with transaction.atomic(), database.borrow() as connection:
        threads = _locked(untrimmed, cutoff)
        for thread in threads:
            keep_latest(connection, thread.graph_thread_id)
        Thread.objects.filter(pk__in=[thread.pk for thread in threads]).update(trimmed_at=now)
    return len(threads)


def _prune(rows: QuerySet[Thread], cutoff: datetime, now: datetime) -> int:
    with transaction.atomic():
        threads = _locked(rows.filter(pruned_at=None), cutoff)
        delete_checkpoints([thread.graph_thread_id for thread in threads])
        Thread.objects.filter(pk__in=[thread.pk for thread in threads]).update(pruned_at=now)
    return len(threads)


def _expire(cutoff: datetime, now: datetime) -> int:
    """Erase a batch of old exports, and of threads whose last receipt is old enough. Changes of control are kept."""
    recent = Receipt.objects.filter(thread=OuterRef("pk"), at__gte=cutoff)
    with transaction.atomic():
        threads = _locked(Thread.objects.filter(~Exists(recent), erased_at=None), cutoff)
        exports = details_not_held().filter(receipt__kind=ReceiptKind.EXPORT, receipt__at__lt=cutoff)
        wipe_threads(threads, now=now)
        # Read only now: wiping the reviews waited for anyone who was adding to them.
        receipts = {*details_of(threads), *exports.values_list("pk", flat=True)[:_BATCH]}
        if threads or receipts:
            days = settings.MEREHAVEN_RECEIPT_DAYS
            details = {"cause": "retention", "days": days, "counts": {"thread": len(threads)}}
            erase_details(receipts, "Erased what was past its retention", details, by=ActorType.SYSTEM, now=now)
    return len(threads)

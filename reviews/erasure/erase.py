"""Erasing a customer: exactly what a dry run showed, or nothing."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.apps import apps
from django.db import transaction

from ..core.messages import check_message
from ..core.receipts import Actor
from ..domain.errors import Conflict, Invalid
from ..models import ProbeCase, Thread
from ..models.content import clear_content
from ..models.erasure import DryRun
from ..runtime.checkpoints import erasing
from .customers import Customer
from .dry_run import plan_erasure, thread_versions
from .plans import ErasureRequest, ItemKind, Plan, PlanChanged
from .wipe import details_of, erase_details, lock_erasure, wipe_probes, wipe_threads

_DRY_RUN_LASTS = timedelta(hours=24)


def check_reason(reason: str, customer: Customer) -> None:
    customer.check()
    check_message(reason)
    if customer.is_named_in(reason):
        raise Invalid.at("reason", "The reason is kept for good, so it must not name the customer. Give a case number.")


def erase(*, request: ErasureRequest, reason: str, shown: Collection[str], by: Actor, now: datetime) -> Plan:
    """Erase all of the plan or none of it. `shown` holds the codes of the plans that a dry run has shown.

    Threads on Agent Servers are marked for deletion there, which is `delete_remote`'s job.
    """
    check_reason(reason, request.customer)
    with transaction.atomic():
        lock_erasure()
        plan = plan_erasure(request=request, by=by)
        if plan.obstacle:
            raise Conflict(plan.obstacle)
        if not plan.erased:
            return plan
        if plan.code not in shown:
            raise PlanChanged
        _carry_out(plan, request, reason, by, now)
        DryRun.objects.filter(code=plan.code).delete()
    return plan


def _carry_out(plan: Plan, request: ErasureRequest, reason: str, by: Actor, now: datetime) -> None:
    """Erase what the plan lists. It was read without locks, so any change since undoes the whole transaction."""
    threads = _lock_threads(plan)
    case_ids = plan.keys_of(ItemKind.PROBE)
    wiped_cases = wipe_probes(ProbeCase.objects.filter(pk__in=case_ids), now=now) + wipe_threads(threads, now=now)
    items = plan.keys_of(ItemKind.STORE_ITEM)
    deleted_items = erasing.delete_items(items)
    for label, pk in plan.keys_of(ItemKind.NOTE):
        clear_content(apps.get_model(label)._default_manager.filter(pk=pk))
    # Read only now: wiping the reviews waited for anyone who was adding to them.
    receipts = {*plan.keys_of(ItemKind.RECEIPT), *details_of(threads, case_ids)}
    if (len(receipts), wiped_cases, deleted_items) != (plan.counts["receipt"], len(case_ids), len(items)):
        raise PlanChanged
    details = {"cause": "request", "reason": reason, "counts": plan.counts, "with_mentions": request.with_mentions}
    erase_details(receipts, "Erased a customer", details, by=by, now=now)


def _lock_threads(plan: Plan) -> list[Thread]:
    planned = {item.key: item.version for item in plan.erased if item.kind is ItemKind.THREAD}
    rows = Thread.objects.filter(pk__in=planned).select_related("agent").defer("values").order_by("pk")
    threads = list(rows.select_for_update(no_key=True, of=["self"]))
    if thread_versions(planned) != planned:
        raise PlanChanged
    return threads


def remember_dry_run(plan: Plan, *, now: datetime) -> None:
    """Keep the plan's code for a day. The command has no form to carry it to the real run."""
    DryRun.objects.filter(shown_at__lte=now - _DRY_RUN_LASTS).delete()
    DryRun.objects.update_or_create(code=plan.code, defaults={"shown_at": now})


def recent_dry_runs(*, now: datetime) -> set[str]:
    return set(DryRun.objects.filter(shown_at__gt=now - _DRY_RUN_LASTS).values_list("code", flat=True))

"""Wiping threads' content. Their rows and their receipts stay, so the log still verifies."""

from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import F, Func, Q, QuerySet, TextField, Value
from django.utils.crypto import salted_hmac

from ..attachments.store import delete_unused
from ..core.locks import AdvisoryLock, take_advisory_lock
from ..core.receipts import Actor, append
from ..domain.values import JsonObject
from ..models import (
    Claim,
    ClaimEnd,
    Details,
    FileUse,
    Notification,
    Probe,
    ProbeCase,
    Receipt,
    ReceiptKind,
    Review,
    ReviewStatus,
    SecondLook,
    Thread,
)
from ..models.content import clear_content_of
from ..models.probe import Score
from ..models.review import AmountQuestion
from ..runtime.agents import runtime_for

_NAMED_PER_RECEIPT = 10_000
_ID_IN_A_PATH = "[0-9a-f]{8}-[0-9a-f-]{27}"
_THREAD_NAME = "^T-[0-9a-f]{8}"


def lock_erasure() -> None:
    """Take the lock that erasures and legal holds share, so that nothing is erased once a hold has been placed."""
    take_advisory_lock(AdvisoryLock.ERASURE)


def wipe_threads(threads: Sequence[Thread], *, now: datetime) -> int:
    """Clear the content of threads that are locked and have ended. Returns how many probes went with them."""
    if not threads:
        return 0
    rows = Thread.objects.filter(pk__in=[thread.pk for thread in threads])
    for agent in {thread.agent for thread in threads}:
        runtime_for(agent).erase([thread for thread in threads if thread.agent_id == agent.pk])
    # Probes first: deleting the reviews' files takes a lock, after which no review may be waited for.
    probes = wipe_probes(ProbeCase.objects.filter(source__pause__thread__in=threads), now=now)
    _wipe_reviews(Review.objects.filter(pause__thread__in=threads))
    for thread in threads:
        if thread.idempotency_key and not thread.erased_at:
            Thread.objects.filter(pk=thread.pk).update(idempotency_key=spent_key(thread.idempotency_key))
    clear_content_of(rows)  # That replaces their salt, so nobody can test a guess against their digests.
    rows.update(needs_reading=False, pruned_at=now, erased_at=now)
    _delete_notifications([thread.pk for thread in threads], names=[str(thread) for thread in threads])
    return probes


def spent_key(key: str) -> str:
    """Hash an erased thread's idempotency key, which may hold personal data, so that only we can match it."""
    return salted_hmac("merehaven.spent_key", key, algorithm="sha256").hexdigest()


def _wipe_reviews(reviews: QuerySet[Review]) -> None:
    # Locked first, so that a file which someone is attaching to a comment is not missed.
    list(reviews.select_for_update(no_key=True, of=["self"]).order_by("number").values("pk"))
    digests = set(FileUse.objects.filter(review__in=reviews).values_list("file", flat=True))
    clear_content_of(reviews)
    delete_unused(digests)
    # An erased review can no longer show admins the action, so the next one must be free to ask them.
    AmountQuestion.objects.filter(review__in=reviews).delete()
    looks = SecondLook.objects.filter(decision__review__in=reviews)
    _delete_notifications([*reviews.values_list("pk", flat=True), *looks.values_list("pk", flat=True)])


def _delete_notifications(ids: Collection[UUID], names: Collection[str] = ()) -> None:
    """Delete those whose link holds one of the ids, and those with no link that start with one of the names."""
    rows = Notification.objects.alias(
        linked=Func(F("path"), Value(_ID_IN_A_PATH), function="substring", output_field=TextField()),
        named=Func(F("text"), Value(_THREAD_NAME), function="substring", output_field=TextField()),
    )
    rows.filter(Q(linked__in=[str(each) for each in ids]) | Q(path="", named__in=names)).delete()


def wipe_probes(cases: QuerySet[ProbeCase], *, now: datetime) -> int:
    """Clear and retire these cases, with every copy that was served. Returns how many still had content."""
    count = cases.filter(flawed__isnull=False).update(retired_at=now)
    clear_content_of(cases)
    served = Review.objects.filter(probe__case__in=cases)
    _wipe_reviews(served)
    Claim.objects.filter(review__in=served, ended_at=None).update(ended_at=now, ended_by=ClaimEnd.WITHDRAWN)
    Probe.objects.filter(case__in=cases, score="").update(score=Score.LEFT, scored_at=now)
    Review.objects.filter(pk__in=served, status=ReviewStatus.OPEN).update(status=ReviewStatus.WITHDRAWN, closed_at=now)
    return count


def details_of(threads: Sequence[Thread], case_ids: Collection[UUID] = ()) -> set[UUID]:
    """The receipts that still have details: of these threads, of the probes made from them, and of these probes."""
    ways = (
        Q(receipt__thread__in=threads),
        Q(receipt__review__probe__case__source__pause__thread__in=threads),
        Q(receipt__review__probe__case__in=case_ids),
    )
    return {found for way in ways for found in Details.objects.filter(way).values_list("pk", flat=True)}


def erase_details(
    receipt_ids: Collection[UUID], summary: str, details: JsonObject, *, by: Actor, now: datetime
) -> None:
    """Erase these receipts' details, and append a receipt that accounts for them. It must name nobody."""
    ids = sorted(receipt_ids)
    for start in range(0, len(ids) or 1, _NAMED_PER_RECEIPT):
        some = ids[start : start + _NAMED_PER_RECEIPT]
        append(ReceiptKind.ERASURE, summary, details | {"receipts": some}, by=by, at=now)
        clear_content_of(Receipt.objects.filter(pk__in=some))

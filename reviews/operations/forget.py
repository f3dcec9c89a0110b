"""Wiping threads' content. Their rows and their receipts stay, so the log still verifies."""

from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from ..domain.values import JsonObject
from ..domain.vigilance import Score
from ..ledger.append import Actor, append
from ..models import (
    ERASED_TITLE,
    Claim,
    ClaimEnd,
    Details,
    Draft,
    Pause,
    Probe,
    ProbeCase,
    ReceiptKind,
    Review,
    ReviewStatus,
    Run,
    Thread,
)
from ..models.thread import new_salt
from ..runtime.forgetting import delete_checkpoints
from .locks import Turn, wait_for_turn

_NAMED_PER_RECEIPT = 10_000


def lock_erasure() -> None:
    """Erasures and legal holds take turns, so that nothing is erased once a hold has been placed."""
    wait_for_turn(Turn.ERASURE)


def hosted_ids(threads: Sequence[Thread]) -> list[str]:
    return [thread.graph_thread_id for thread in threads if thread.agent.server_id is None]


def wipe_threads(threads: Sequence[Thread], *, now: datetime) -> None:
    """They are locked, and have ended."""
    delete_checkpoints(hosted_ids(threads))
    _wipe_reviews(Review.objects.filter(pause__thread__in=threads))
    _wipe_probes(ProbeCase.objects.filter(source__pause__thread__in=threads), now)
    Pause.objects.filter(thread__in=threads).update(payload=None, cause="", idempotency_key="")
    Run.objects.filter(thread__in=threads).update(input=None)
    for thread in threads:
        if thread.idempotency_key and not thread.erased_at:
            Thread.objects.filter(pk=thread.pk).update(idempotency_key=spent_key(thread.idempotency_key))
    # Without its old salt, nobody can test a guess against the thread's digests.
    Thread.objects.filter(pk__in=[thread.pk for thread in threads]).update(
        subject="",
        values=None,
        unfinished_steps=[],
        cause="",
        salt=new_salt(),
        request_digest="",
        needs_reading=False,
        pruned_at=now,
        erased_at=now,
    )


def spent_key(key: str) -> str:
    """A key can be made from personal data, so an erased thread keeps one that only this installation can match."""
    return salted_hmac("merehaven.spent_key", key, algorithm="sha256").hexdigest()


def _wipe_reviews(reviews: QuerySet[Review]) -> None:
    reviews.update(
        title=ERASED_TITLE, subject="", why="", amount=None, currency="", frozen=None, amended=None, search=None
    )
    Draft.objects.filter(review__in=reviews).delete()


def _wipe_probes(cases: QuerySet[ProbeCase], now: datetime) -> None:
    """Whoever made a probe from a review may have overlooked a personal detail."""
    cases.update(title=ERASED_TITLE, flawed=None, sound=None, planted=None, retired_at=now)
    dealt = Review.objects.filter(probe__case__in=cases)
    _wipe_reviews(dealt)
    Claim.objects.filter(review__in=dealt, ended_at=None).update(ended_at=now, ended_by=ClaimEnd.WITHDRAWN)
    Probe.objects.filter(case__in=cases, score="").update(score=Score.LEFT, scored_at=now)
    Review.objects.filter(pk__in=dealt, status=ReviewStatus.OPEN).update(status=ReviewStatus.WITHDRAWN, closed_at=now)


def details_of(threads: Sequence[Thread]) -> set[UUID]:
    """The receipts of these threads, and of the probes made from them, that still have details."""
    ways = ("receipt__thread__in", "receipt__review__probe__case__source__pause__thread__in")
    return {found for way in ways for found in Details.objects.filter(**{way: threads}).values_list("pk", flat=True)}


def erase_details(
    receipt_ids: Collection[UUID], summary: str, details: JsonObject, *, by: Actor, now: datetime
) -> None:
    """Append the receipt that accounts for them, which must name nobody."""
    ids = sorted(receipt_ids)
    for start in range(0, len(ids) or 1, _NAMED_PER_RECEIPT):
        some = ids[start : start + _NAMED_PER_RECEIPT]
        append(ReceiptKind.ERASURE, summary, details | {"receipts": some}, by=by, at=now)
        Details.objects.filter(receipt__in=some).delete()

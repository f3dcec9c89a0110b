"""What is known of the answer that an external agent has taken."""

from uuid import UUID

from django.db.models import Q, QuerySet

from ...domain.proposals import DecisionType
from ...models import PauseStatus, Receipt, ReceiptKind, Review, Thread

ACTED = ("ran", "error", "verified", "mismatch")
"""The outcomes that say that the agent acted, as any effect does. A tool that gave an error was still called."""


def reports_of_acting(thread: Thread) -> QuerySet[Receipt]:
    return thread.receipts.filter(Q(kind=ReceiptKind.EFFECT) | Q(kind=ReceiptKind.OUTCOME, result__in=ACTED))


def last_reports(thread: Thread) -> dict[UUID | None, str]:
    """By review: the status of its last outcome since the answer was last taken, or "" if it has only an effect."""
    last_take = thread.receipts.filter(kind=ReceiptKind.DELIVERY).latest("sequence").sequence
    reports = thread.receipts.filter(kind__in=[ReceiptKind.EFFECT, ReceiptKind.OUTCOME], sequence__gt=last_take)
    found: dict[UUID | None, str] = {}
    for review_id, status in reports.order_by("sequence").values_list("review", "result"):
        found[review_id] = status or found.get(review_id, "")
    return found


def reviews_in_doubt(thread: Thread) -> list[Review]:
    """The reviews whose outcome nobody knows. A rejection counts only if the answer held nothing else in doubt."""
    reports = last_reports(thread)
    taken = Review.objects.filter(pause__thread=thread, pause__status=PauseStatus.APPLIED).order_by("number")
    in_doubt = [review for review in taken if reports.get(review.pk, "unknown") == "unknown"]
    return [review for review in in_doubt if review.result != DecisionType.REJECT] or in_doubt

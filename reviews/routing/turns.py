"""Which reviews an agent asked for at once. LangChain pauses once for a turn's calls, or once for each of them."""

from django.db.models import QuerySet

from ..dialects import PER_CALL
from ..models import Review


def others_in_turn(review: Review) -> QuerySet[Review]:
    """The other reviews of this one's turn, whoever may see them."""
    pause = review.pause
    if pause is None:
        return Review.objects.none()
    rows = Review.objects.exclude(pk=review.pk)
    if pause.dialect != PER_CALL:
        return rows.filter(pause=pause)
    return rows.filter(pause__thread=pause.thread_id, pause__dialect=PER_CALL, pause__created_at=pause.created_at)

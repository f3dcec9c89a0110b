"""The ratings that count for a judge, and the trust that they give it."""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from ...models import Judge, JudgeRating
from ..agreement import MOST_RATINGS, Pair, Trust, trust_in

COUNTS_FOR = timedelta(days=90)
"""A model can change behind its name, so trust lapses unless people go on rating."""


def ratings_that_count(judge: Judge, *, now: datetime) -> QuerySet[JudgeRating]:
    """Newest first."""
    rows = JudgeRating.objects.filter(score__judge=judge, rated_at__isnull=False, score__asked_at__gt=now - COUNTS_FOR)
    return rows.select_related("score").order_by("-rated_at")[:MOST_RATINGS]


def pair_in(rating: JudgeRating) -> Pair:
    return Pair(rating.score.scores, rating.ratings, rating.score.length)


def trust_of(judge: Judge, *, now: datetime) -> Trust:
    return trust_in([pair_in(each) for each in ratings_that_count(judge, now=now)][::-1])

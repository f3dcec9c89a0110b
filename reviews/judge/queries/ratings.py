"""Which proposals a person may rate."""

from datetime import datetime

from django.db.models import Exists, OuterRef, QuerySet

from ...core.access import reviews_for
from ...domain.roles import ADMINS, DECIDERS, Role
from ...models import Claim, Judge, JudgeRating, JudgeScore, Person, ProbeCase, ScoresSeen, ScoreStatus
from ..agreement import MOST_RATINGS
from .trust import COUNTS_FOR

RATERS = DECIDERS | ADMINS
_DRAWN_FROM = 5 * MOST_RATINGS
"""Only the latest scores are drawn from, so that a judge which has got worse soon shows it."""


def fit_to_rate(judge: Judge, person: Person, *, now: datetime) -> QuerySet[JudgeScore]:
    """The scored proposals that the person may see, and whose scores they cannot have seen.

    Only closed reviews are rated. An open one could yet be a blind review, or be told from a probe.
    """
    scored = judge.scores.filter(status=ScoreStatus.SCORED, asked_at__gt=now - COUNTS_FOR)
    visible = reviews_for(person).filter(pk=OuterRef("review"), closed_at__isnull=False).exclude(requested_by=person)
    seen = ScoresSeen.objects.filter(person=person, review=OuterRef("review"))
    rows = scored.filter(Exists(visible), ~Exists(seen))
    # A rule's explanation is in the review's history. Managers and admins come across that in too many places to note.
    explained = JudgeScore.objects.filter(review=OuterRef("review"), acted_at__isnull=False)
    if person.role != Role.REVIEWER:
        return rows.filter(~Exists(explained))
    handled = Claim.objects.filter(person=person, review__pause__thread=OuterRef("review__pause__thread"))
    made_a_probe = ProbeCase.objects.filter(source=OuterRef("review"))
    return rows.filter(~Exists(explained) | ~Exists(handled), ~Exists(made_a_probe))


def free_to_draw(judge: Judge, person: Person, *, now: datetime) -> QuerySet[JudgeScore]:
    scored = judge.scores.filter(status=ScoreStatus.SCORED, review__closed_at__isnull=False).order_by("-asked_at")
    # Read apart. As a subquery, PostgreSQL can run it again for every score that the judge has ever given.
    latest = list(scored.values_list("pk", flat=True)[:_DRAWN_FROM])
    taken = JudgeRating.objects.filter(score=OuterRef("pk"))
    return fit_to_rate(judge, person, now=now).filter(~Exists(taken), pk__in=latest)


def ratings_for(person: Person) -> QuerySet[JudgeRating]:
    return JudgeRating.objects.filter(person=person).select_related("score__judge")


def drawn_for(judge: Judge, person: Person, *, now: datetime) -> JudgeRating | None:
    """The proposal that waits for this person's rating."""
    drawn = ratings_for(person).filter(score__judge=judge, rated_at=None).first()
    return drawn if drawn and fit_to_rate(judge, person, now=now).filter(pk=drawn.score_id).exists() else None

"""Drawing a proposal for a person to rate on the judge's rubric, and recording their rating."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import get_visible, require
from ..core.locks import lock_person, lock_review
from ..core.receipts import append
from ..domain.errors import Conflict, Invalid
from ..models import JudgeRating, Person, ReceiptKind, ScoresSeen
from .queries.judges import current_judge
from .queries.ratings import RATERS, drawn_for, free_to_draw, ratings_for
from .record_trust import record_trust
from .rubric import on_the_scale


def draw_proposal(*, agent_id: UUID, by: Person, now: datetime) -> JudgeRating | None:
    """Give the person the proposal that they have yet to rate, or else one at random. Nobody picks or skips."""
    require(by, RATERS)
    judge = current_judge(agent_id, by)
    with transaction.atomic():
        lock_person(by.pk)  # Or two tabs would give them a choice of two.
        if drawn := drawn_for(judge, by, now=now):
            return drawn
        JudgeRating.objects.filter(score__judge=judge, person=by, rated_at=None).delete()
        free = free_to_draw(judge, by, now=now).select_related("review").only("review__id").order_by("?")
        # Its review is locked too, or an erasure could miss the new rating.
        score = free.select_for_update(no_key=True, skip_locked=True, of=["self", "review"]).first()
        if score is None:
            return None
        drawn, is_new = JudgeRating.objects.get_or_create(score=score, defaults={"person": by})
    return drawn if is_new else draw_proposal(agent_id=agent_id, by=by, now=now)


def rate(*, rating_id: UUID, ratings: Mapping[str, int], by: Person, now: datetime) -> JudgeRating:
    """Record a person's rating of the proposal that was drawn for them. It is final."""
    require(by, RATERS)
    with transaction.atomic():
        review = lock_review(get_visible(ratings_for(by), rating_id).score.review_id, viewer=by)
        rating = get_visible(ratings_for(by), rating_id)  # Again, now that no erasure can take it.
        judge = rating.score.judge
        if rating.rated_at:
            raise Conflict("You have already rated this proposal. A rating is final.")
        if not judge.is_current:
            raise Conflict("The judge has been changed since this proposal was drawn. Take the next one.")
        if drawn_for(judge, by, now=now) != rating:
            raise Conflict("It would not count: you may have seen its scores, or it is too old. Take the next one.")
        rating.ratings = on_the_scale(dict(ratings), judge.names)
        if rating.ratings is None:
            raise Invalid("Give a whole number from 1 to 5 for each criterion.")
        rating.rated_at = now
        rating.save(update_fields=["ratings", "rated_at"])
        details = {"opinion": "judge_rating", "judge_version": judge.number, "ratings": rating.ratings}
        append(ReceiptKind.OPINION, "Rated on the judge’s rubric", details, by=by, at=now, review=review)
        record_trust(judge=judge, now=now)
    return rating


def note_scores_seen(review_ids: Iterable[UUID], person: Person) -> None:
    """Keep a person from rating these proposals, for this version of the judge and for any later one."""
    seen = [ScoresSeen(review_id=review_id, person=person) for review_id in review_ids]
    ScoresSeen.objects.bulk_create(seen, ignore_conflicts=True)

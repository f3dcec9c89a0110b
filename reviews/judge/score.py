"""Having a judge score its agent's proposals. No lock, transaction or connection is held while the model thinks."""

from collections.abc import Callable
from datetime import datetime, timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from ..domain.words import shorten
from ..models import Judge, JudgeScore, Review, ReviewStatus, ScoreStatus
from ..models.review import QUEUE_ORDER
from .cases import Case, case_in
from .chat import Chat, NoScore
from .tighten import tighten

LATEST_PROPOSALS = 200
MOST_ATTEMPTS = 3
_PER_TURN = 20
_TURN = timedelta(seconds=30)
_REST = timedelta(minutes=1)
_RETRY_AFTER = timedelta(minutes=5)


def score_some(judge: Judge, *, clock: Callable[[], datetime]) -> int:
    """Give a judge one turn at the proposals that wait for it. Returns how many it took."""
    began = clock()
    _fail_abandoned(judge, began)
    is_resting = judge.resting_until and began < judge.resting_until <= began + _REST
    waiting = [] if is_resting else _waiting(judge, began)
    taken = 0
    connection.close()  # Starting the model takes seconds, and the pool is shared with the sweeper.
    with Chat(judge) as chat:
        for review_id in waiting:
            try:
                chat.start()  # First, so that an erasure or a switch-off during its few seconds is still seen.
                if case := _take(judge, review_id, clock()):
                    taken += 1
                    _score(chat, judge, review_id, case, clock)
            except NoScore as failure:
                _rest(judge, str(failure), clock())
                break
            if clock() > began + _TURN:
                break
    return taken


def _unscored(judge: Judge, now: datetime) -> QuerySet[Review]:
    """The real proposals that the judge has not been asked about, and those whose call may be tried again."""
    may_retry = Q(status=ScoreStatus.FAILED, attempts__lt=MOST_ATTEMPTS, asked_at__lte=now - _RETRY_AFTER)
    asked = JudgeScore.objects.filter(judge=judge, review=OuterRef("pk")).exclude(may_retry)
    rows = Review.objects.filter(agent=judge.agent_id, probe_for=None, frozen__isnull=False, pause__reconciles=False)
    return rows.filter(~Exists(asked)).exclude(status=ReviewStatus.WITHDRAWN)


def _waiting(judge: Judge, now: datetime) -> list[UUID]:
    """Open reviews first, in the order that people will take them. Then the latest others, for people to rate."""
    rows = _unscored(judge, now).order_by("-number").values_list("pk", flat=True)
    latest = Review.objects.filter(agent=judge.agent_id).order_by("-number").values("pk")[:LATEST_PROPOSALS]
    still_open = list(rows.filter(status=ReviewStatus.OPEN).order_by(*QUEUE_ORDER)[:_PER_TURN])
    return still_open or list(rows.filter(pk__in=latest)[:_PER_TURN])


def _take(judge: Judge, review_id: UUID, now: datetime) -> Case | None:
    """Note that the judge is being asked, so that no other scheduler asks too. None if it is no longer to be sent."""
    with transaction.atomic():
        if not Review.objects.select_for_update(no_key=True, skip_locked=True).filter(pk=review_id).values("pk"):
            return None
        review = _unscored(judge, now).filter(pk=review_id).defer("search").first()
        if review is None or not Judge.objects.filter(pk=judge.pk, is_on=True).exists():
            return None
        case = case_in(review.snapshot)
        asking = {"status": ScoreStatus.ASKING, "asked_at": now, "length": case.length}
        if not JudgeScore.objects.filter(judge=judge, review=review).update(attempts=F("attempts") + 1, **asking):
            JudgeScore.objects.create(judge=judge, review=review, **asking)
    return case


def _score(chat: Chat, judge: Judge, review_id: UUID, case: Case, clock: Callable[[], datetime]) -> None:
    """Ask, and store the outcome. Raises NoScore if the fault is the model's server's, and not this case's."""
    # If the case is erased meanwhile, this row goes with it, and so nothing is stored.
    row = JudgeScore.objects.filter(judge=judge, review=review_id, status=ScoreStatus.ASKING)
    connection.close()
    try:
        scores = chat.score(case)
    except NoScore as failure:
        row.update(status=failure.status)
        if failure.status in (ScoreStatus.LATE, ScoreStatus.FAILED):
            raise
        return
    row.update(status=ScoreStatus.SCORED, scores=scores)
    Judge.objects.filter(pk=judge.pk).exclude(fault="").update(fault="")
    tighten(judge=judge, review_id=review_id, now=clock())


def _rest(judge: Judge, cause: str, now: datetime) -> None:
    Judge.objects.filter(pk=judge.pk).update(fault=shorten(cause, 400), resting_until=now + _REST)


def _fail_abandoned(judge: Judge, now: datetime) -> None:
    """End the calls of a scheduler that stopped in the middle of them."""
    rows = judge.scores.filter(status=ScoreStatus.ASKING, asked_at__lte=now - _RETRY_AFTER)
    rows.update(status=ScoreStatus.FAILED)

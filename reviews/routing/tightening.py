"""What a review becomes when rules match a judge's scores.

The approvals that they ask for stay out of the review's route. When an edit or a declared amount brings in a second
route, the one with more approvals names the team, so a score could otherwise keep a review from a stricter team.
"""

from django.db.models import Max, QuerySet

from ..domain.checklists import with_checks
from ..domain.snapshots import Snapshot
from ..models import Checklist, JudgeScore, Review
from ..rules.scrutiny import Scrutiny


def tightened(current: Snapshot, scrutiny: Scrutiny) -> Snapshot:
    """The snapshot with the rules' checks, deadline, priority and risk, wherever those ask for more."""
    checks = current.checklist
    for checklist_id in scrutiny.checklists:
        checks = with_checks(checks, Checklist.objects.get(pk=checklist_id).checks())
    routing = current.routing.model_copy(update={"route": scrutiny.hurried(current.routing.route)})
    return current.model_copy(update={"routing": routing, "checklist": checks})


def scores_that_acted(review: Review) -> QuerySet[JudgeScore]:
    """The scores that a rule has matched. They stay with the review, whatever becomes of their judge."""
    return JudgeScore.objects.filter(review=review, acted_at__isnull=False)


def approvals_for(review: Review) -> int:
    """The approvals that a review needs: its route's, or more if its scores have called for more."""
    for_scores: int = scores_that_acted(review).aggregate(most=Max("approvals", default=1))["most"]
    return max(review.current.routing.route.approvals, for_scores)

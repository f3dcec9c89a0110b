"""The points at which probes, blind reviews and second looks attach to the queue.

The queue's operations and queries import nothing else from this package.
"""

from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from ..core.access import teams_reviews
from ..domain.decisions import Submission
from ..domain.errors import Conflict
from ..domain.roles import Role
from ..domain.urgency import Priority, priority_named
from ..domain.values import JsonObject
from ..domain.words import label
from ..models import BlindView, Decision, Person, Probe, Review, ReviewStatus, SecondLook
from . import chance
from .blind_review import can_be_blind, is_blind, without_proposal
from .end_probes import give_up_probe, score_probe
from .queries.probes import flags_on
from .serve_probes import serve_probe


def choose_review(top: Review, person: Person, now: datetime, *, matching: Q) -> Review:
    """Choose what "Claim next" serves: the top review, or by chance a probe. Either may be made blind.

    `matching` is the filter that the person works under.
    """
    team = next(team for team in person.own_teams if team.pk == top.team_id)
    if person.role != Role.REVIEWER or not (team.probe_percent or team.blind_percent):
        return top
    # A probe can have a rule's priority, and not a manager's.
    is_hurried = top.priority != Priority.NORMAL and top.priority != priority_named(top.current.routing.route.priority)
    is_special = top.escalated_at or top.assignee_id or is_hurried
    if is_special or top.claims.filter(person=person).exists():
        return top
    review = top
    if chance.happens(team.probe_percent):
        review = serve_probe(top, person, now, matching=matching) or top
    if chance.happens(team.blind_percent) and can_be_blind(review, person):
        BlindView.objects.create(review=review, person=person)
    return review


def hidden_from_lists(person: Person) -> QuerySet[BlindView, UUID]:
    """The ids of the blind reviews that wait for the person's own view. No list may show them."""
    return BlindView.objects.filter(person=person, view="", review__status=ReviewStatus.OPEN).values_list(
        "review", flat=True
    )


def reviews_to_count(viewer: Person) -> QuerySet[Review]:
    """The open reviews to count. A probe replaces the review that it stands in for, so serving it changes no count."""
    open_probes = Probe.objects.filter(person=viewer, score="", review__status=ReviewStatus.OPEN)
    numbers = dict(open_probes.values_list("review", "review__number"))
    if not numbers:
        return teams_reviews(viewer).filter(status=ReviewStatus.OPEN)
    real = Q(probe_for=None, team__in=viewer.team_ids) & ~Q(number__in=list(numbers.values()))
    return Review.objects.filter(real | Q(pk__in=list(numbers)), status=ReviewStatus.OPEN)


def cases_to_show_beside(review: Review, rows: QuerySet[Review], viewer: Person) -> QuerySet[Review]:
    """Those of the rows that a review's page may name. None is a probe, blind to the viewer, or this probe's source."""
    rows = rows.filter(probe_for=None)
    if viewer.role == Role.REVIEWER:
        rows = rows.exclude(pk__in=hidden_from_lists(viewer))
    if review.is_probe:
        source = Probe.objects.filter(review=review).values("case__source__pause__thread")
        rows = rows.exclude(pause__thread__in=source)
    return rows


def blind_copy(review: Review, viewer: Person) -> Review | None:
    """The copy to show in place of a review that is blind to the viewer, or None if it is not."""
    return without_proposal(review) if is_blind(review, viewer) else None


def require_own_view_first(review: Review, person: Person) -> None:
    """Refuse to act on a blind review until the person has recorded their own view of it."""
    if is_blind(review, person):
        raise Conflict(f"{review} is a blind review. Record your own view of it first.")


def answer_probe(review: Review, submission: Submission, *, now: datetime) -> tuple[str, JsonObject]:
    """Score a decision on a locked probe, and end it. Returns the summary and details for the receipt."""
    score = score_probe(review, submission, now=now)
    probe = review.probe
    details = {"shown": review.amended or review.frozen, "case": probe.case_id, "sound": probe.is_sound, "score": score}
    return f"Probe, {label(score).lower()}", details


def draw_second_look(decision: Decision, review: Review, *, now: datetime) -> None:
    """Put a real decision up for a second look: by chance, or always if its person is flagged for retraining."""
    is_flagged = decision.person_id is not None and flags_on(decision.person_id).exists()
    if is_flagged or chance.happens(review.team.second_look_percent):
        SecondLook.objects.create(decision=decision, team=review.team, is_for_retraining=is_flagged, created_at=now)


def end_if_probe(review: Review, how: str, *, doubts: bool = False, by: Person, now: datetime) -> bool:
    """End a probe that is being passed on, since nobody else may be given it. Returns whether it was a probe."""
    if review.is_probe:
        give_up_probe(review, how, doubts=doubts, by=by, now=now)
    return review.is_probe

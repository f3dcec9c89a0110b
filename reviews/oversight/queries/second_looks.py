"""Which second looks a person may see, give or settle."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from ...core.access import require
from ...domain.roles import DECIDERS, STAFF, Role
from ...models import Decision, LookStatus, Person, SecondLook
from .probes import flags_on


def looks_for(viewer: Person) -> QuerySet[SecondLook]:
    """The second looks that the viewer may see: for a reviewer, those they were given. Erased ones are left out."""
    require(viewer, STAFF)
    rows = SecondLook.objects.filter(decision__review__frozen__isnull=False)
    if viewer.role == Role.AUDITOR:
        return rows
    rows = rows.filter(team__in=viewer.team_ids)
    return rows.filter(person=viewer) if viewer.role == Role.REVIEWER else rows


def waiting_for(person: Person) -> QuerySet[SecondLook]:
    """The second looks that the person may give: none of a review they had a part in, and none while flagged."""
    if person.role not in DECIDERS or person.is_away:
        return SecondLook.objects.none()
    decided = Decision.objects.filter(review=OuterRef("decision__review"), person=person)
    flagged = flags_on(person.pk)
    involved = Q(decision__review__requested_by=person) | Q(decision__review__stood_down__contains=[person.pk])
    rows = SecondLook.objects.filter(status=LookStatus.WAITING, team__in=person.team_ids)
    # An open review may still need their own approval, which must not follow an opinion of it.
    rows = rows.filter(decision__review__frozen__isnull=False, decision__review__closed_at__isnull=False)
    return rows.filter(~Exists(decided), ~Exists(flagged)).exclude(involved)


def why_not_settle(look: SecondLook, manager: Person) -> str:
    """Why this manager may not settle the disagreement, or "". Neither side of it may."""
    if look.person_id == manager.pk:
        return "This is your own second look, so another manager must settle it."
    review = look.decision.review
    involved = (*review.decisions.values_list("person", flat=True), review.requested_by_id, *review.stood_down)
    return "You had a part in this decision, so another manager must settle it." if manager.pk in involved else ""

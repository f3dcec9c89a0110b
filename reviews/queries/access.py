"""Who may see what. Pages, the API and operations all ask here, so they cannot disagree."""

from collections.abc import Collection
from typing import TypeVar
from uuid import UUID

from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from ..domain.errors import NotAllowed, NotVisible
from ..domain.roles import AUDITORS, DECIDERS, OVERSEERS, SERVICES, STAFF, Role
from ..domain.words import listed
from ..models import Person, Receipt, Review, Thread

M = TypeVar("M", bound=Model)


def require(person: Person, roles: Collection[Role]) -> None:
    if not person.is_active:
        raise NotAllowed("This account has been deactivated.")
    if person.role not in roles:
        needed = listed(role.value for role in Role if role in roles)
        raise NotAllowed(f"This needs the role {needed}, and {person.username} has the role {person.role}.")


def one(rows: QuerySet[M], pk: UUID | int) -> M:
    found = next(iter(rows.filter(pk=pk).order_by()), None)
    if found is None:
        raise NotVisible(f"There is no such {rows.model._meta.verbose_name}, or it is not yours to see.")
    return found


def reviews_for(viewer: Person) -> QuerySet[Review]:
    require(viewer, STAFF)
    rows = Review.objects.defer("search")
    return rows if viewer.role == Role.AUDITOR else rows.filter(team__in=viewer.team_ids)


def threads_for(viewer: Person) -> QuerySet[Thread]:
    """A reviewer sees a thread only after deciding on it, so that no review can be told from a probe."""
    rows = Thread.objects.select_related("agent__server")
    if viewer.role == Role.REVIEWER:
        decided = reviews_for(viewer).filter(pause__thread=OuterRef("pk"), decisions__person=viewer)
        return rows.filter(Exists(decided))
    require(viewer, OVERSEERS | SERVICES)
    if viewer.role == Role.AUDITOR:
        return rows
    theirs = Q(team__in=viewer.team_ids)
    if viewer.role == Role.SERVICE:
        rows = rows.filter(agent__name__in=viewer.only_agents) if viewer.only_agents else rows
        return rows.filter(theirs | Q(started_by=viewer))
    return rows.filter(theirs | Exists(reviews_for(viewer).filter(pause__thread=OuterRef("pk"))))


def colleagues_of(viewer: Person) -> QuerySet[Person]:
    """Everyone who decides in the viewer's teams, and the viewer."""
    members = Person.teams.through.objects.filter(team__in=viewer.team_ids).values("person")
    return Person.objects.filter(Q(pk__in=members) | Q(pk=viewer.pk), role__in=DECIDERS, is_active=True)


def receipts_for(viewer: Person) -> QuerySet[Receipt]:
    require(viewer, AUDITORS)
    return Receipt.objects.select_related("details", "actor", "agent")

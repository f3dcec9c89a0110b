"""Who may see what. Pages, the API and operations all ask here, so they cannot disagree."""

from collections.abc import Collection
from datetime import datetime
from typing import TypeVar
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from ..domain.errors import NotAllowed, NotVisible
from ..domain.roles import ADMINS, AUDITORS, DECIDERS, OVERSEERS, SERVICES, STAFF, Role
from ..domain.words import listed
from ..models import Agent, AgentRequest, Batch, Claim, Person, Receipt, Review, Thread
from .receipts import Actor
from .responsibility import answers_for, owned_by

M = TypeVar("M", bound=Model)


def require(person: Person, roles: Collection[Role]) -> None:
    if not person.is_active:
        raise NotAllowed("This account has been deactivated.")
    if person.role not in roles:
        needed = listed(role.value for role in Role if role in roles)
        raise NotAllowed(f"This needs the role {needed}, and {person.username} has the role {person.role}.")


def get_visible(rows: QuerySet[M], pk: UUID | int) -> M:
    """Get the row with this id, or raise NotVisible."""
    try:
        return rows.get(pk=pk)
    except ObjectDoesNotExist:
        raise NotVisible(f"There is no such {rows.model._meta.verbose_name}, or it is not yours to see.") from None


def get_or_none(rows: QuerySet[M]) -> M | None:
    """Get the one row, or None. Raises if there are several. It is quicker than `first()`, which adds a sort."""
    try:
        return rows.get()
    except ObjectDoesNotExist:
        return None


def teams_reviews(viewer: Person) -> QuerySet[Review]:
    """The real reviews of the viewer's teams, for counting. A reviewer may not be allowed to open them all."""
    require(viewer, STAFF)
    rows = Review.objects.defer("search").filter(probe_for=None)
    return rows if viewer.role == Role.AUDITOR else rows.filter(team__in=viewer.team_ids)


def reviews_for(viewer: Person) -> QuerySet[Review]:
    """The reviews that the viewer may list, with a reviewer's own probes.

    In a "Claim next" only team, a reviewer sees only what they have been given.
    """
    if viewer.role != Role.REVIEWER:
        return teams_reviews(viewer)
    require(viewer, STAFF)
    rows = Review.objects.defer("search").filter(Q(probe_for=None) | Q(probe_for=viewer), team__in=viewer.team_ids)
    if not (strict := claim_next_only_teams(viewer)):
        return rows
    return rows.filter(~Q(team__in=strict) | Q(assignee=viewer) | Q(pk__in=viewer.claims.values("review")))


def reviews_and_probes_for(viewer: Person) -> QuerySet[Review]:
    """The reviews and probes that the viewer may open by id. No list is made from this."""
    if viewer.role == Role.REVIEWER:
        return reviews_for(viewer)
    require(viewer, STAFF)
    rows = Review.objects.defer("search")
    if viewer.role == Role.AUDITOR:
        return rows
    return rows.filter(Q(probe_for=None) | Q(closed_at__isnull=False), team__in=viewer.team_ids)


def claim_next_only_teams(person: Person) -> list[UUID]:
    """The ids of the teams in which the person takes work by "Claim next" only."""
    return [team.pk for team in person.own_teams if team.claim_next_only and person.role == Role.REVIEWER]


def threads_for(viewer: Person) -> QuerySet[Thread]:
    """The threads that the viewer may read: a service's own and its granted agents', or a person's teams'."""
    require(viewer, STAFF | SERVICES)
    rows = Thread.objects.select_related("agent__server")
    if viewer.role == Role.AUDITOR:
        return rows
    if viewer.role == Role.SERVICE:
        rows = rows.filter(agent__name__in=viewer.only_agents) if viewer.only_agents else rows
        granted = viewer.granted_agents.filter(service=None)  # A request is only ever its own service's.
        return rows.filter(Q(started_by=viewer) | Q(agent__in=granted))
    rows = owned_by(rows, viewer.team_ids)
    if viewer.role == Role.REVIEWER:
        # Only after deciding on it, so that no review can be told from a probe.
        decided = reviews_for(viewer).filter(pause__thread=OuterRef("pk"), decisions__person=viewer)
        return rows.filter(Exists(decided))
    return rows


def requests_for(viewer: Person) -> QuerySet[AgentRequest]:
    """A service's own requests. Being granted an agent never lets it take another service's answer."""
    require(viewer, SERVICES)
    rows = AgentRequest.objects.filter(thread__started_by=viewer)
    return rows.filter(agent__name__in=viewer.only_agents) if viewer.only_agents else rows


def batches_for(viewer: Person) -> QuerySet[Batch]:
    """The batches that the viewer may read: those of the agents that their teams answer for."""
    require(viewer, OVERSEERS)
    rows = Batch.objects.select_related("agent")
    return rows if viewer.role == Role.AUDITOR else rows.filter(agent__in=own_agents(viewer))


def own_agents(person: Person) -> list[Agent]:
    """The agents that the person's teams answer for."""
    return [agent for agent in Agent.objects.select_related("policy") if answers_for(person, agent)]


def colleagues_of(viewer: Person) -> QuerySet[Person]:
    """Everyone who decides in the viewer's teams, and the viewer."""
    members = Person.teams.through.objects.filter(team__in=viewer.team_ids).values("person")
    return Person.objects.filter(Q(pk__in=members) | Q(pk=viewer.pk), role__in=DECIDERS, is_active=True)


def receipts_for(viewer: Person) -> QuerySet[Receipt]:
    require(viewer, AUDITORS)
    return Receipt.objects.select_related("details", "actor", "agent")


def require_admin(by: Actor) -> None:
    """Refuse a person who is not an admin. Whoever runs commands on the machine has every authority already."""
    if isinstance(by, Person):
        require(by, ADMINS)


def live_claims(now: datetime) -> QuerySet[Claim]:
    return Claim.objects.filter(ended_at=None, expires_at__gt=now)

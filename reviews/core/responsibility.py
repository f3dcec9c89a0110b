"""Which teams answer for a thread or an agent, and who in them should be told about it."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.fields import ArrayField
from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, UUIDField, Value
from django.db.models.functions import Coalesce, NullIf

from ..domain.errors import NotAllowed
from ..domain.roles import Role
from ..domain.words import listed
from ..models import Agent, Pause, Person, Review, Team, Thread


def _owning_teams() -> Func:
    """The ids of a thread's teams: those of its latest reviews or, until it has one, the agent's default team.

    Its latest reviews are those of the pauses that have not ended, and of those that opened last.
    """
    later = Pause.objects.filter(thread=OuterRef("pause__thread"), created_at__gt=OuterRef("pause__created_at"))
    latest = Review.objects.filter(Q(pause__ended_at=None) | ~Exists(later), pause__thread=OuterRef("pk"))
    ids: ArrayField[Any, Any] = ArrayField(UUIDField())
    # An array is worked out for each thread that a page reaches. With EXISTS, PostgreSQL would first read every review.
    reviewing = NullIf(ArraySubquery(latest.order_by().values("team")), Value([], ids), output_field=ids)
    return Coalesce(reviewing, Func(F("team"), template="ARRAY[%(expressions)s]", output_field=ids))


def owned_by(threads: QuerySet[Thread], team_ids: list[UUID]) -> QuerySet[Thread]:
    """Those of the threads that belong to any of these teams."""
    # This first filter only saves time, for a team that has had few of the threads.
    candidates = threads.filter(Q(team__in=team_ids) | Exists(reviewed_in(team_ids, OuterRef("pk"))))
    return candidates.alias(owners=_owning_teams()).filter(owners__overlap=team_ids)


def reviewed_in(team_ids: list[UUID], thread: OuterRef) -> QuerySet[Review]:
    """The thread's reviews in these teams, however long ago."""
    return Review.objects.filter(pause__thread=thread, team__in=team_ids)


def teams_of_thread(thread: Thread) -> set[UUID]:
    return set(Thread.objects.filter(pk=thread.pk).values_list(_owning_teams(), flat=True).get())


def teams_of_agent(agent: Agent) -> set[UUID]:
    """The teams to which the agent's policy in force sends reviews."""
    assert agent.policy is not None
    terms = agent.policy.terms
    routes = [terms.otherwise, *(rule.route(terms.otherwise) for rule in terms.rules)]
    return {UUID(route.team) for route in routes}


def answers_for(person: Person, agent: Agent) -> bool:
    return not teams_of_agent(agent).isdisjoint(person.team_ids)


def require_own_agent(manager: Person, agent: Agent, *, to: str) -> None:
    """Refuse a manager who is in none of the agent's teams. `to` is what they want to do."""
    if not answers_for(manager, agent):
        raise NotAllowed(f"Only a manager of {team_names(teams_of_agent(agent))} can {to}.")


def team_names(team_ids: Collection[UUID]) -> str:
    return listed(Team.objects.filter(pk__in=team_ids).values_list("name", flat=True))


def all_managers() -> QuerySet[Person]:
    """The managers of every team who are at work."""
    return Person.objects.filter(role=Role.MANAGER, is_active=True, is_away=False)


def managers_in(team_ids: Collection[UUID]) -> list[Person]:
    """The managers of any of these teams who are at work."""
    return list(all_managers().filter(teams__in=team_ids).distinct())


def admins_besides(*person_ids: UUID) -> list[Person]:
    """The active admins, apart from these people."""
    return list(Person.objects.filter(role=Role.ADMIN, is_active=True).exclude(pk__in=person_ids))


def is_only_admin(admin: Person) -> bool:
    """Whether this admin needs no second. Former admins count, or removing the others would make one enough."""
    return not Person.objects.filter(has_been_admin=True).exclude(pk=admin.pk).exists()

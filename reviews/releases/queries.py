"""Which agents' releases a person may look at, and where each version stands."""

from dataclasses import dataclass

from django.db.models import Count, F, QuerySet

from ..core.access import own_agents, require
from ..domain.roles import OVERSEERS, Role
from ..models import Agent, Person, Pilot, Version
from .retire import threads_left, why_not_retire
from .steps import next_steps


@dataclass(frozen=True)
class VersionRow:
    version: Version
    standing: str
    threads_left: int
    steps: list[int | None]
    why_not_retire: str


def agents_with_releases_for(viewer: Person) -> QuerySet[Agent]:
    """A manager sees their own teams' agents. An external agent chooses its own version, so it has none here."""
    require(viewer, OVERSEERS)
    rows = Agent.objects.filter(service=None).select_related("canary__candidate", "canary__stable", "server")
    if viewer.role == Role.MANAGER:
        rows = rows.filter(pk__in=[agent.pk for agent in own_agents(viewer)])
    return rows


def overview_for(viewer: Person) -> QuerySet[Agent]:
    """The agents, with those that have a canary running first."""
    rows = agents_with_releases_for(viewer).annotate(version_count=Count("versions")).select_related("release_request")
    return rows.order_by(F("canary__started_at").desc(nulls_last=True), "-version_count", "title")


def versions_of(agent: Agent) -> list[VersionRow]:
    return [
        VersionRow(
            version=version,
            standing=_standing(agent, version),
            threads_left=threads_left(version).count(),
            steps=next_steps(agent, version),
            why_not_retire=why_not_retire(agent, version),
        )
        for version in agent.versions.order_by("-created_at", "-name")
    ]


def pilots_of(agent: Agent) -> QuerySet[Pilot]:
    return Pilot.objects.filter(canary__agent=agent).select_related("requester").order_by("subject", "requester")


def _standing(agent: Agent, version: Version) -> str:
    if version.is_stable:
        return "stable"
    if agent.canary and agent.canary.candidate_id == version.pk:
        return "candidate"
    if version.retired_at:
        return "retired"
    if version.has_been_stable:
        return "earlier"
    return "rolled_back" if agent.canaries.filter(candidate=version).exists() else "untried"

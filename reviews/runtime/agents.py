"""Choosing the runtime for an agent. A new way to attach agents is added here."""

from django.db.models import QuerySet

from ..models import Agent
from .base import Runtime
from .hosted.runtime import HostedRuntime
from .remote.runtime import RemoteRuntime


def runtime_for(agent: Agent) -> Runtime:
    if agent.server is not None:
        return RemoteRuntime(agent.server, agent.graph_id)
    return HostedRuntime(agent.name)


def hosted_agents() -> QuerySet[Agent]:
    """The agents that get a HostedRuntime, for use in a filter."""
    return Agent.objects.filter(server=None)

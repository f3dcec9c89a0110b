"""Choosing the runtime for an agent. A new way to attach agents is added here."""

from django.db.models import QuerySet

from ..models import Agent
from . import database, leases
from .base import Runtime
from .external import ExternalRuntime
from .hosted import fleet
from .hosted.runtime import HostedRuntime
from .remote.runtime import RemoteRuntime


def runtime_for(agent: Agent) -> Runtime:
    if agent.is_external:
        return ExternalRuntime(agent)
    if agent.server is not None:
        return RemoteRuntime(agent.server, agent.graph_id)
    return HostedRuntime(agent)


def hosted_agents() -> QuerySet[Agent]:
    """The agents that get a HostedRuntime, for use in a filter."""
    return Agent.objects.filter(server=None, service=None)


def close_runtimes() -> None:
    """End this process's runners, and close its connections. They start again when they are next needed."""
    fleet.close()
    leases.close()
    database.close()

"""Choosing the runtime for an agent. A new way to attach agents is added here."""

from django.db.models import QuerySet

from ..domain.versions import FIRST_VERSION
from ..models import Agent, Thread
from . import database, leases
from .base import Runtime
from .external import ExternalRuntime
from .hosted import fleet
from .hosted.runtime import HostedRuntime
from .remote.runtime import RemoteRuntime


def runtime_for(agent: Agent, version: str = "") -> Runtime:
    """The runtime of one version of the agent: the stable one, unless another is named."""
    version = version or agent.stable_version
    if agent.is_external:
        return ExternalRuntime(agent)
    if agent.server is None:
        return HostedRuntime(agent, version)
    if version == FIRST_VERSION:
        return RemoteRuntime(agent.server, agent.graph_id)
    found = agent.versions.get(name=version)
    return RemoteRuntime(agent.server, found.graph_id, found.assistant_id)


def runtime_of(thread: Thread) -> Runtime:
    return runtime_for(thread.agent, thread.version)


def hosted_agents() -> QuerySet[Agent]:
    """The agents that get a HostedRuntime, for use in a filter."""
    return Agent.objects.filter(server=None, service=None)


def close_runtimes() -> None:
    """End this process's runners, and close its connections. They start again when they are next needed."""
    fleet.close()
    leases.close()
    database.close()

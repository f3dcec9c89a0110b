"""The runtime that an agent's threads need. LangGraph is imported only once one is asked for."""

from ..models import Agent
from . import catalog
from .base import Runtime, Unreachable


def runtime_for(agent: Agent) -> Runtime:
    if agent.server is not None:
        from .remote.thread import Remote

        return Remote(agent.server.url, agent.server.api_key_variable, agent.graph_id)
    source = catalog.sources().get(agent.name)
    if source is None:
        cause = f"The graph of “{agent.name}” is not loaded. Start Merehaven with the --config that names it."
        raise Unreachable(cause, wait_seconds=10)
    from .hosted.thread import Hosted

    return Hosted(source)

"""Keeping from those who decide which version of an agent they are looking at, so that it cannot sway them."""

from ..domain.roles import DECIDERS
from ..domain.values import Json
from ..models import Agent, Person


def may_know_version(viewer: Person, agent: Agent) -> bool:
    """Whether a thread's page names its version."""
    return viewer.role not in DECIDERS and agent.versions.count() > 1


def hides_models_from(viewer: Person, agent: Agent) -> bool:
    return viewer.role in DECIDERS and agent.hides_routes


def state_for(viewer: Person, agent: Agent, values: Json) -> Json:
    """A thread's state as this person may read it. In a canary, a reply's metadata would name its model."""
    return _without_metadata(values) if hides_models_from(viewer, agent) else values


def _without_metadata(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _without_metadata(item) for key, item in value.items() if key != "response_metadata"}
    if isinstance(value, list):
        return [_without_metadata(item) for item in value]
    return value

"""Which graphs this process hosts: those of its projects, and those that an app adds."""

from functools import cache
from pathlib import Path

from django.conf import settings

from ..domain.errors import Invalid
from ..runner.sources import GraphSource
from .configfiles import SANDBOX, Project, read_projects

_added: dict[str, GraphSource] = {}
environments: list[dict[str, str]] = []
"""The variables of each project that has been read, so that its secrets can be kept out of the log."""


def add(source: GraphSource) -> None:
    """Add a graph that needs Django, as the sandbox's do. It gets no process of its own."""
    _added[source.key] = source


def configured() -> list[Project]:
    return _configured(tuple(settings.MEREHAVEN_CONFIG), settings.MEREHAVEN_PYTHON)


def projects() -> list[Project]:
    """The configured projects and, if any graph has been added, one with no interpreter for those."""
    found = configured()
    for project in found:
        if clash := {source.name for source in project.graphs} & _added.keys():
            raise Invalid(f"{project.name}: “{min(clash)}” is a sandbox agent’s name. Rename your graph.")
    return [Project(SANDBOX, Path(), tuple(_added.values())), *found] if _added else found


def find(key: str) -> tuple[Project, GraphSource] | None:
    matches = ((project, source) for project in projects() for source in project.graphs if source.key == key)
    return next(matches, None)


def sources() -> dict[str, GraphSource]:
    return {source.key: source for project in projects() for source in project.graphs}


def versions_of(agent_name: str) -> list[str]:
    """The versions of an agent that this process has."""
    return [source.version for source in sources().values() if source.name == agent_name]


@cache
def _configured(paths: tuple[str, ...], python: str) -> list[Project]:
    found = read_projects(paths, python)
    environments.extend(project.env for project in found)
    return found

"""What a worker says of each of its projects, with every heartbeat."""

from ...domain.proposals import Frozen
from .. import catalog
from ..configfiles import Project
from . import fleet
from .environment import runner_account
from .pools import CannotStart, Pool


class ProjectReport(Frozen):
    name: str
    agents: tuple[str, ...]
    """The keys of its graphs."""
    python: str = ""
    """Its interpreter. The sandbox has none."""
    versions: str = ""
    user: str = ""
    """Its runners' operating-system user, if that is not the worker's."""
    runners: int = 0
    faults: tuple[str, ...] = ()
    """What is wrong now."""
    incidents: tuple[str, ...] = ()


def report_projects() -> list[ProjectReport]:
    return [_report(project) for project in catalog.projects()]


def _report(project: Project) -> ProjectReport:
    agents = tuple(source.key for source in project.graphs)
    if not project.python:
        return ProjectReport(name=project.name, agents=agents)
    pool = fleet.pool_for(project)
    ready = next((runner.ready for runner in pool.runners if runner.ready), None)
    account = runner_account()
    return ProjectReport(
        name=project.name,
        agents=agents,
        python=project.python,
        versions=f"Python {ready.python} and LangGraph {ready.langgraph}" if ready else "",
        user=account.pw_name if account else "",
        runners=len(pool.runners),
        faults=(*_faults(pool), *(ready.broken if ready else ())),
        incidents=tuple(pool.incidents),
    )


def _faults(pool: Pool) -> list[str]:
    faults = [str(CannotStart(pool.project, pool.start_failure))] if pool.start_failure else []
    for runner in list(pool.runners):
        if runner.is_stalled:
            culprit = f", blocked by “{runner.pulse.blocked_by}”" if runner.pulse.blocked_by else ""
            faults.append(f"Runner {runner.pid} of “{pool.project.name}” does not answer{culprit}.")
    return faults

"""Which projects the workers have, and how their runners are."""

from ...domain.words import listed
from ...models import Part, Version
from ...runtime.agents import hosted_agents
from ...runtime.hosted.reports import ProjectReport
from .heartbeats import living_beats


def project_reports() -> list[tuple[str, ProjectReport]]:
    """Each living worker's name, with each of its projects."""
    workers = living_beats().filter(part=Part.WORKER).order_by("process")
    return [(worker.process, ProjectReport.model_validate(each)) for worker in workers for each in worker.projects]


def graphs_on_workers() -> set[str]:
    return {name for _, report in project_reports() for name in report.agents}


def runner_faults() -> list[str]:
    """What keeps runs from being run just now. With no worker at all there is nothing to add."""
    if not living_beats().filter(part=Part.WORKER).exists():
        return []
    faults = [fault for _, report in project_reports() for fault in report.faults]
    needed = Version.objects.filter(agent__in=hosted_agents(), is_available=True, retired_at=None)
    orphans = {version.key for version in needed.select_related("agent")} - graphs_on_workers()
    if names := [f"“{name}”" for name in sorted(orphans)]:
        faults.append(f"No worker has the project of {listed(names, 'or')}.")
    return faults


def runner_incidents() -> list[str]:
    """What has gone wrong with runners in the last ten minutes, and has been dealt with."""
    return [text for _, report in project_reports() for text in report.incidents]

"""Registering an agent's versions: a project's graph when it is hosted, and an assistant when an admin adds it."""

from collections.abc import Collection, Iterable
from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db import transaction

from ..core.access import get_visible, require
from ..core.locks import lock_agent
from ..core.receipts import append
from ..domain.errors import Conflict, Invalid
from ..domain.roles import ADMINS
from ..domain.values import JsonObject
from ..domain.versions import why_not_a_name
from ..domain.words import counted
from ..models import ActorType, Agent, Person, ReceiptKind, Server, Version
from ..policy.agent_settings import declare
from ..releases.retire import threads_left
from ..runner.sources import GraphSource
from ..runtime import catalog
from ..runtime.agents import hosted_agents
from ..runtime.base import Unreachable
from ..runtime.project_file import FILE_NAME
from ..runtime.remote.server import AgentServer, Assistant, RemoteGraph


def register_hosted_version(agent: Agent, source: GraphSource, build: JsonObject, *, now: datetime) -> None:
    """Store what a project's graph is now like. The caller has locked the agent."""
    by = ActorType.OPERATOR
    first_time = {"graph_id": source.name, "created_at": now}
    version, is_new = agent.versions.get_or_create(name=source.version, defaults=first_time)
    declared = source.settings.as_written()
    if version.retired_at:  # Most likely new code that lacks its own name. What the version was stays on record.
        return
    agent.versions.filter(pk=version.pk).update(is_available=True, declared=declared, **build)
    if version.is_stable:
        Agent.objects.filter(pk=agent.pk).update(is_available=True, **build)
        agent.refresh_from_db()
        declare(agent=agent, settings=source.settings, by=by, now=now)
    elif is_new:
        details = {"change": "version_added", "version": version.name, "project": build["project"], "after": declared}
        append(ReceiptKind.AGENT, f"Registered {version} of {agent}", details, by=by, at=now, agent_id=agent.pk)
    elif source.settings != version.settings:
        details = {"change": "settings", "version": version.name, "before": version.declared, "after": declared}
        summary = f"Changed what is declared of {version} of {agent}"
        append(ReceiptKind.AGENT, summary, details, by=by, at=now, agent_id=agent.pk)


def hosted_versions() -> list[Version]:
    return list(Version.objects.filter(agent__in=hosted_agents()).select_related("agent").order_by("created_at"))


def mark_the_rest_unavailable(keys: Collection[str]) -> None:
    """Mark each hosted version that has none of these keys, and its agent if it is the stable one."""
    _set_available([version for version in hosted_versions() if version.key not in keys], False)


def note_assistants(server: Server, graphs: Iterable[RemoteGraph]) -> None:
    """Mark which versions the server still has."""
    listed = {(graph.id, assistant.id) for graph in graphs for assistant in graph.assistants}
    listed |= {(graph_id, "") for graph_id, _ in listed}
    versions = list(Version.objects.filter(agent__server=server).select_related("agent"))
    there = [version for version in versions if (version.graph_id, version.assistant_id) in listed]
    _set_available(there, True)
    _set_available([version for version in versions if version not in there], False)


def _set_available(versions: Collection[Version], is_available: bool) -> None:
    Version.objects.filter(pk__in=[version.pk for version in versions]).update(is_available=is_available)
    for version in versions:
        if version.is_stable and version.agent.is_available != is_available:
            Agent.objects.filter(pk=version.agent_id, stable_version=version.name).update(is_available=is_available)


def other_assistants(agent: Agent) -> list[Assistant]:
    """The assistants on the agent's server that are none of its versions. Raises Conflict if it cannot be asked."""
    if agent.server is None:
        raise Conflict(f"{agent} is not on an Agent Server.")
    try:
        graphs = AgentServer(agent.server.url, agent.server.api_key_variable).graphs()
    except Unreachable as outage:
        raise Conflict(str(outage)) from None
    known = set(agent.versions.filter(retired_at=None).values_list("assistant_id", flat=True))
    found = (each for graph in graphs for each in graph.assistants if each.id not in known)
    return [each for each in found if not (each.is_default and each.graph_id == agent.graph_id)]


def add_assistant(*, agent_id: UUID, assistant_id: str, name: str, by: Person, now: datetime) -> Version:
    """Make an assistant a version of a remote agent. It gets no threads until two admins start a canary."""
    require(by, ADMINS)
    name = name.strip()
    if reason := why_not_a_name(name):
        raise Invalid.at("name", reason)
    agent = get_visible(Agent.objects.all(), agent_id)
    assistant = next((each for each in other_assistants(agent) if each.id == assistant_id), None)
    if assistant is None:
        raise Invalid.at("assistant", "The server has no such assistant, or it is already a version of this agent.")
    assert agent.server is not None
    input_fields = AgentServer(agent.server.url, agent.server.api_key_variable).input_fields(assistant)
    with transaction.atomic():
        agent = lock_agent(agent_id)
        if agent.versions.filter(name=name).exists():
            raise Invalid.at("name", f"{agent} already has a version {name}.")
        version = agent.versions.create(
            name=name, graph_id=assistant.graph_id, assistant_id=assistant.id, input_fields=input_fields, created_at=now
        )
        details = {"change": "version_added", "version": name, "graph": assistant.graph_id, "assistant": assistant.id}
        append(ReceiptKind.AGENT, f"Registered {version} of {agent}", details, by=by, at=now, agent_id=agent.pk)
    return version


def missing_versions() -> list[str]:
    """The versions that threads need and no project has, for agents that have some other version deployed."""
    versions = hosted_versions()
    deployed = [version for version in versions if version.is_available and not version.retired_at]
    found = []
    for version in versions:
        others = [each for each in deployed if each.agent_id == version.agent_id]
        if version.is_available or not others:
            continue
        named = f"{version} of “{version.agent.name}”"
        advice = "Add its --config."
        if renamed := next((each for each in others if each.project == version.project), None):
            advice = f"The {FILE_NAME} of “{version.project}” now says version {renamed.name}: change that back."
        if version.is_stable:
            other_way = "Or have two admins make another version stable."
            found.append(f"No thread can start, since no project has the stable {named}. {advice} {other_way}")
        elif left := threads_left(version).count():
            found.append(f"No project has {named}, so its {counted(left, 'thread')} must wait. {advice}")
    return found


def unused_versions() -> list[str]:
    """What to do with each project of this process whose graphs are given no threads."""
    versions = {version.key: version for version in hosted_versions()}
    found = []
    for project in catalog.configured():
        own = [versions[source.key] for source in project.graphs]
        if all(version.retired_at for version in own):
            advice = f'If it is new code, give it a new "version" in {FILE_NAME}. If not, its --config can go.'
            found.append(f"“{project.name}” is version {project.version}, which is retired. {advice}")
        for version in filter(_is_untried, own):
            page = f"{settings.MEREHAVEN_URL}{version.agent.releases_url}"
            found.append(f"Two admins can give threads to {version} of “{version.agent.name}”, at {page}")
    return found


def _is_untried(version: Version) -> bool:
    has_had_canary = version.agent.canaries.filter(candidate=version).exists()
    return not (version.has_been_stable or version.retired_at or has_had_canary)

"""Registering agents. A new one needs no set-up: every proposal goes to one reviewer of General."""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from ..core.locks import AdvisoryLock, lock_agent, take_advisory_lock
from ..core.receipts import Actor, append
from ..domain.checklists import Check
from ..domain.errors import Conflict
from ..domain.schemas import field_types
from ..domain.versions import FIRST_VERSION
from ..domain.words import label
from ..models import GENERAL, ActorType, Agent, Person, Policy, ReceiptKind, Server, Team, Thread, ThreadStatus, Version
from ..policy.agent_settings import read_again_for_mappings
from ..policy.checklists import ensure_checklist
from ..policy.publish import put_in_force
from ..rules.terms import Rule
from ..runner.messages import GraphInfo
from ..runner.sources import GraphSource
from ..runtime import catalog
from ..runtime.agents import hosted_agents, runtime_for
from ..runtime.checkpoints.copying import copy_store_part
from ..runtime.configfiles import Project
from ..runtime.hosted.introspection import inspect_graph
from .versions import register_hosted_version

DEFAULT_CHECKLIST = "Default"
_DEFAULT_CHECKS = (
    Check(id="evidence", text="I have read the request and its evidence"),
    Check(id="consistent", text="Nothing in it looks wrong or out of place"),
)


@dataclass(frozen=True)
class FirstPolicy:
    """What an agent that ships with Merehaven starts with, in place of the defaults."""

    checklist: str = DEFAULT_CHECKLIST
    checks: Sequence[Check] = _DEFAULT_CHECKS
    reasons: Sequence[str] = ()
    deadline_minutes: int = 240
    rules: Sequence[Rule] = ()


def register_agent(
    *,
    name: str,
    now: datetime,
    by: Actor = ActorType.OPERATOR,
    purpose: str = "",
    server: Server | None = None,
    service: Person | None = None,
    graph_id: str = "",
    version: str = FIRST_VERSION,
    first_policy: FirstPolicy | None = None,
) -> Agent:
    """Get the agent of this name, making it if it is new. What admins have since changed is left alone."""
    with transaction.atomic():
        defaults = {
            "title": label(name),
            "purpose": purpose,
            "server": server,
            "service": service,
            "graph_id": graph_id or name,
            "stable_version": version,
        }
        agent, created = Agent.objects.get_or_create(name=name, defaults=defaults)
        if agent.server != server or agent.service != service:
            runs_on = runtime_for(agent).runs_on
            raise Conflict(f"The name “{name}” belongs to an agent on {runs_on}. Rename the graph.")
        if created:
            details = {"change": "registered", "name": name, "server": server and server.url, "stage": agent.stage}
            if service:
                details["service"] = service.username
            else:
                agent.versions.create(name=version, graph_id=agent.graph_id, has_been_stable=True, created_at=now)
            append(ReceiptKind.AGENT, f"Registered {agent}", details, by=by, at=now, agent_id=agent.pk)
            publisher = ActorType.SYSTEM if service else by  # A service never sets a policy.
            put_in_force(_draft(agent, first_policy or FirstPolicy()), agent, by=publisher, now=now)
    return agent


def _draft(agent: Agent, terms: FirstPolicy) -> Policy:
    team, _ = Team.objects.get_or_create(name__iexact=GENERAL, defaults={"name": GENERAL})
    return Policy.objects.create(
        agent=agent,
        team=team,
        checklist=ensure_checklist(terms.checklist, terms.checks),
        reasons=list(terms.reasons),
        deadline_minutes=terms.deadline_minutes,
        rules=[rule.as_written() for rule in terms.rules],
    )


def register_hosted(*, now: datetime) -> list[Agent]:
    """Load every graph that this process has, then register them. One broken graph means that nothing changes."""
    projects = [(project, _store_part_for(project)) for project in catalog.projects()]
    graphs = {
        source.key: inspect_graph(project, source, store_part=part)
        for project, part in projects
        for source in project.graphs
    }
    with transaction.atomic():
        take_advisory_lock(AdvisoryLock.REGISTERING)
        for source in catalog.sources().values():  # Threads are locked before any agent is.
            _check_mappings(source, now)
            _check_waiting_threads(source, graphs[source.key].nodes, now)
        agents = []
        for project, part in projects:
            own_part = _stop_sharing_the_store(project).get(part, part)
            agents += [_register(project, source, graphs[source.key], own_part, now) for source in project.graphs]
        return list({agent.pk: agent for agent in agents}.values())


def _register(project: Project, source: GraphSource, found: GraphInfo, store_part: str, now: datetime) -> Agent:
    agent = register_agent(name=source.name, purpose=source.description, version=source.version, now=now)
    agent = lock_agent(agent.pk)
    agent.store = agent.store or store_part
    agent.save(update_fields=["store"])
    build = {
        "input_schema": found.input_schema,
        "input_fields": field_types(found.input_shape),
        "context_schema": found.context_schema,
        "project": project.name,
        "checkpoint_expiry": project.checkpoint_expiry,
    }
    register_hosted_version(agent, source, build, now=now)
    return agent


def _store_part_for(project: Project) -> str:
    """The part of the store that the project's other graphs use, or else a new one.

    Folders are renamed and share names, so a project is known by its graphs.
    """
    known = hosted_agents().filter(name__in=[source.name for source in project.graphs]).exclude(store="")
    return known.order_by("name").values_list("store", flat=True).first() or secrets.token_hex(8)


def _stop_sharing_the_store(project: Project) -> dict[str, str]:
    """Give agents that have come from another project a copy of its part of the store, in place of that part.

    Returns the name of each copy, by the part that it replaces.
    """
    names = [source.name for source in project.graphs]
    # A project that holds only a candidate takes no agent away from the stable version's.
    ours = hosted_agents().filter(name__in=names, stable_version=project.version).exclude(store="")
    others = hosted_agents().filter(is_available=True).exclude(name__in=names)
    shared = ours.exclude(project=project.name).filter(store__in=others.values("store"))
    copies = {part: secrets.token_hex(8) for part in shared.values_list("store", flat=True)}
    for part, copy in copies.items():
        copy_store_part(part, copy)
        ours.filter(store=part).update(store=copy)
    return copies


def _check_waiting_threads(source: GraphSource, nodes: Collection[str], now: datetime) -> None:
    """Have each thread that waits at a removed node read again, so that it fails before anyone decides."""
    waiting = Thread.objects.filter(agent__name=source.name, version=source.version, status=ThreadStatus.WAITING)
    waiting.exclude(waits_at__contained_by=list(nodes)).update(needs_reading=True, wake_at=now)


def _check_mappings(source: GraphSource, now: datetime) -> None:
    known = Version.objects.filter(agent__name=source.name, name=source.version).first()
    if known and known.settings.answer_mappings != source.settings.answer_mappings:
        read_again_for_mappings(known.agent, now=now)

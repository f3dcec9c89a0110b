"""Attaching to an Agent Server."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F

from ..core.access import require_admin
from ..core.receipts import Actor, append
from ..domain.errors import Invalid
from ..models import Agent, Person, ReceiptKind, Server, Thread, Version
from ..runtime.base import Unreachable
from ..runtime.remote.server import AgentServer, RemoteGraph, ThreadRow
from ..runtime.server_keys import check_variable, server_address
from .register import register_agent
from .versions import note_assistants

RECENT = timedelta(days=7)
"""A first connection takes in pauses up to this age. Older ones have most likely been abandoned."""


def check_connection(url: str, api_key_variable: str = "") -> tuple[str, list[RemoteGraph]]:
    """Reach a server, and return its address as it is stored and its graphs. Raises Invalid with the cause."""
    url = server_address(url)
    if api_key_variable:
        check_variable(api_key_variable)
    try:
        return url, AgentServer(url, api_key_variable).graphs()
    except Unreachable as error:
        raise Invalid.at("url", str(error)) from None


def connect(*, url: str, api_key_variable: str = "", by: Actor, now: datetime) -> tuple[Server, list[Agent]]:
    """Register the server's graphs as remote agents. Connecting again picks up new ones."""
    require_admin(by)
    url, graphs = check_connection(url, api_key_variable)
    with transaction.atomic():
        healthy = {"poll_at": now, "reached_at": now, "failures": 0, "cause": "", "is_active": True}
        changes = {"api_key_variable": api_key_variable} | healthy
        first_time = changes | {"ignores_before": now - RECENT}
        server, _ = Server.objects.update_or_create(url=url, defaults=changes, create_defaults=first_time)
        details = {"change": "connected", "url": url, "api_key_variable": api_key_variable}
        append(ReceiptKind.AGENT, f"Connected to {url}", details, by=by, at=now)
        agents = register_graphs(server, graphs, by=by, now=now)
    with suppress(Unreachable):  # The first poll counts them too.
        learn_inputs(server, graphs)
        server.older_pauses = count_older(server, AgentServer(url, api_key_variable).interrupted())
        server.save(update_fields=["older_pauses"])
    return server, agents


def count_older(server: Server, paused: Iterable[ThreadRow]) -> int:
    """How many of these threads are left out for their age."""
    if server.ignores_before is None:
        return 0
    graphs = set(server.agents.values_list("graph_id", flat=True))
    older = {row.id for row in paused if row.graph_id in graphs and server.ignores(row.updated_at)}
    return len(older) - Thread.objects.filter(agent__server=server, graph_thread_id__in=older).count()


def fetch_older(*, server: Server, by: Actor, now: datetime) -> None:
    """Have the next poll take in every paused thread, whatever its age."""
    require_admin(by)
    with transaction.atomic():
        afresh = {"seen_until": None, "audited_at": None, "poll_at": now}
        Server.objects.filter(pk=server.pk).update(ignores_before=None, older_pauses=0, **afresh)
        details = {"change": "fetched_older", "url": server.url, "threads": server.older_pauses}
        append(ReceiptKind.AGENT, f"Fetched the older pauses of {server}", details, by=by, at=now)


def learn_inputs(server: Server, graphs: Iterable[RemoteGraph]) -> None:
    for graph in graphs:
        fields = AgentServer(server.url, server.api_key_variable).input_fields(graph.usual)
        versions = Version.objects.filter(agent__server=server, graph_id=graph.id)
        versions.update(input_fields=fields)
        stable = versions.filter(name=F("agent__stable_version"))
        server.agents.filter(pk__in=stable.values("agent")).update(input_fields=fields)


def disconnect(*, server: Server, by: Person, now: datetime) -> None:
    """Stop polling and starting threads. What is already decided is still delivered."""
    require_admin(by)
    with transaction.atomic():
        Server.objects.filter(pk=server.pk).update(is_active=False)
        note_assistants(server, [])
        details = {"change": "disconnected", "url": server.url}
        append(ReceiptKind.AGENT, f"Disconnected from {server}", details, by=by, at=now)


def register_graphs(server: Server, graphs: Sequence[RemoteGraph], *, by: Actor, now: datetime) -> list[Agent]:
    known = {agent.graph_id: agent for agent in server.agents.all()}
    agents = []
    for graph in graphs:
        if graph.id not in known:
            taken = Agent.objects.filter(name=graph.id).exists()
            name = f"{graph.id}@{server.url.partition('://')[2]}"[:200] if taken else graph.id
            known[graph.id] = register_agent(
                name=name, purpose=graph.usual.description, server=server, graph_id=graph.id, by=by, now=now
            )
        agents.append(known[graph.id])
    note_assistants(server, graphs)
    return agents

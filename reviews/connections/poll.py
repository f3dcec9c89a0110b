"""Noticing which of an Agent Server's threads need reading. The reading itself is `advance`."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import cache
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from ..controls.queries import is_restore_stopped
from ..core import background
from ..core.locks import lock_thread
from ..domain.versions import FIRST_VERSION
from ..models import ActorType, Agent, Precedence, Server, Thread, ThreadStatus, Version
from ..runtime.base import Busy, Gone, Unreachable
from ..runtime.locks import polling
from ..runtime.remote.runtime import RemoteRuntime
from ..runtime.remote.server import AgentServer, ThreadRow, Throttled
from .connect import count_older, learn_inputs, register_graphs

POLL_EVERY = timedelta(seconds=2)
AUDIT_EVERY = timedelta(seconds=30)
LONGEST_BACK_OFF = timedelta(seconds=60)
# A server stamps a row before it commits it, so each poll looks a little way back.
_OVERLAP = timedelta(seconds=5)


def poll(*, server_id: UUID) -> None:
    if is_restore_stopped():
        return
    try:
        with polling(server_id):
            if server := Server.objects.filter(pk=server_id, is_active=True).first():
                _poll(server, timezone.now())
    except Busy:
        pass


def _poll(server: Server, now: datetime) -> None:
    remote = AgentServer(server.url, server.api_key_variable)
    try:
        if server.audited_at is None or server.audited_at + AUDIT_EVERY <= now or server.failures:
            _audit(server, remote, now)
            server.audited_at = now
        since = server.seen_until - _OVERLAP if server.seen_until else server.ignores_before
        server.seen_until = _notice_all(server, remote.changed_since(since), now) or server.seen_until
    except Unreachable as outage:
        server.failures += 1
        server.cause = str(outage)
        server.poll_at = now + min(POLL_EVERY * 2 ** min(server.failures - 1, 10), LONGEST_BACK_OFF)
        if isinstance(outage, Throttled):
            server.poll_at = max(server.poll_at, timezone.now() + timedelta(seconds=outage.wait_seconds))
    else:
        server.failures = 0
        server.cause = ""
        server.reached_at = now
        server.poll_at = now + POLL_EVERY
    # If an admin has meanwhile asked for the older threads, this poll's progress must not hide them again.
    fields = ("audited_at", "seen_until", "older_pauses", "failures", "cause", "reached_at", "poll_at")
    unchanged = Server.objects.filter(pk=server.pk, ignores_before=server.ignores_before)
    unchanged.update(**{name: getattr(server, name) for name in fields})


def _audit(server: Server, remote: AgentServer, now: datetime) -> None:
    """Compare all waiting threads with the server's, because a deleted thread appears in no list of changes."""
    graphs = remote.graphs()
    known = set(server.agents.values_list("graph_id", flat=True))
    with transaction.atomic():
        register_graphs(server, graphs, by=ActorType.SYSTEM, now=now)
    # An outage may have been a deploy.
    learn_inputs(server, [graph for graph in graphs if server.failures or graph.id not in known])
    rows = list(remote.interrupted())
    _notice_all(server, rows, now)
    server.older_pauses = count_older(server, rows)
    listed = {row.id for row in rows}
    waiting = Thread.objects.filter(agent__server=server, status=ThreadStatus.WAITING)
    for thread_id, graph_thread_id in waiting.values_list("pk", "graph_thread_id"):
        if graph_thread_id not in listed:
            _queue_reading(thread_id, None, now)


def _notice_all(server: Server, rows: Iterable[ThreadRow], now: datetime) -> datetime | None:
    """Queue a reading of each thread that is new or has changed, and return the latest update seen."""
    agents = {agent.graph_id: agent for agent in server.agents.select_related("policy", "server")}
    stops_after_a_node = cache(AgentServer(server.url, server.api_key_variable).stops_after_a_node)
    added = list(Version.objects.filter(agent__server=server).exclude(assistant_id="").order_by("created_at"))
    latest = None
    for row in rows:
        latest = max(latest or row.updated_at, row.updated_at)
        if row.status != "busy" and row.graph_id in agents:
            versions = [version for version in added if version.graph_id == row.graph_id]
            _notice(agents[row.graph_id], row, versions, stops_after_a_node, now)
    return latest


def _notice(
    agent: Agent, row: ThreadRow, versions: list[Version], stops_after_a_node: Callable[[str], bool], now: datetime
) -> None:
    """`versions` are the assistants of the row's graph that are versions, of its own agent or of another."""
    owners = {agent.pk, *(version.agent_id for version in versions)}
    known = Thread.objects.filter(agent__in=owners, graph_thread_id=row.id).only("remote_updated_at").first()
    assert agent.server is not None
    if known is None and not agent.server.ignores(row.updated_at) and _is_paused(agent, row, stops_after_a_node):
        assert agent.policy is not None
        with transaction.atomic():
            thread = Thread(agent=agent, graph_thread_id=row.id, team_id=agent.policy.team_id, created_at=now)
            own = {version.assistant_id: version.name for version in versions if version.agent_id == agent.pk}
            thread.version = own.get(row.assistant_id, FIRST_VERSION)
            thread.needs_reading = True
            thread.remote_updated_at = row.updated_at
            background.wake(thread, Precedence.SINGLE, now=now)
    elif known and known.remote_updated_at != row.updated_at:
        _queue_reading(known.pk, row.updated_at, now)


def _is_paused(agent: Agent, row: ThreadRow, stops_after_a_node: Callable[[str], bool]) -> bool:
    if not (row.status == "idle" and (row.hides_breakpoints or stops_after_a_node(row.graph_id))):
        return row.status == "interrupted"
    assert agent.server is not None
    try:
        return bool(RemoteRuntime(agent.server, agent.graph_id).thread(row.id).state().interrupts)
    except (Busy, Gone):
        return False
    except Throttled:
        raise
    except Unreachable:
        # If only this thread is at fault, take it in: it then shows its own cause, and holds up no other.
        AgentServer(agent.server.url, agent.server.api_key_variable).require_answer()
        return True


def _queue_reading(thread_id: UUID, updated_at: datetime | None, now: datetime) -> None:
    with transaction.atomic():
        thread = lock_thread(thread_id)
        thread.needs_reading = True
        thread.remote_updated_at = updated_at or thread.remote_updated_at
        background.wake(thread, Precedence.SINGLE, now=now)

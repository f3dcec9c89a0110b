"""Recording which threads this worker works on. For one control, it takes no lease and checks none."""

from datetime import datetime
from typing import Any
from uuid import uuid4

from reviews.models import Agent, Precedence, Thread
from reviews.runner.graphs import thread as graph_thread
from reviews.runtime import leases
from reviews.runtime.checkpoints import saving
from reviews.threads import advance

from ..shared_files import Safeguard, SharedFiles
from ..stints import Role
from .running import stint, watch_graphs


def install() -> None:
    files = SharedFiles.from_environment()
    open_and_work = advance._open_and_work
    take_due = leases.take_due
    lease_check = saving._LEASE

    def work_in_view(lease: leases.HeldLease) -> None:
        with stint(Role.WORKER, str(lease.thread_id)):
            open_and_work(lease)

    def take(agent: Agent, precedence: Precedence, *, most: int, now: datetime) -> tuple[list[Any], bool]:
        if files.orders().removed != Safeguard.LEASE:
            saving._LEASE = lease_check
            return take_due(agent, precedence, most=most, now=now)
        saving._LEASE = "SELECT"
        due = Thread.objects.filter(agent=agent, precedence__lte=precedence, wake_at__lte=now)
        return [leases.HeldLease(thread.pk, agent.pk, uuid4(), thread.precedence) for thread in due[:1]], True

    advance._open_and_work = work_in_view
    leases.take_due = take
    watch_graphs(graph_thread)  # Those of the sandbox, which run in the worker.

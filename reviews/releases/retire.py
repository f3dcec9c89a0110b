"""Retiring a version, after which nothing runs on it, and its project or its assistant can go."""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from ..core.access import get_visible, require
from ..core.locks import lock_agent
from ..core.receipts import append
from ..domain.errors import Conflict
from ..domain.roles import ADMINS
from ..domain.words import counted
from ..models import Agent, Person, ReceiptKind, ReleaseRequest, Thread, Version
from ..models.thread import NOT_OVER


def threads_left(version: Version) -> QuerySet[Thread]:
    """Its threads that may run again. A failed one can be retried, so it counts."""
    return Thread.objects.filter(NOT_OVER, agent=version.agent_id, version=version.name)


def why_not_retire(agent: Agent, version: Version) -> str:
    if version.retired_at:
        return "It has already been retired."
    if version.name == agent.stable_version:
        return "It is the stable version."
    if agent.canary and agent.canary.candidate_id == version.pk:
        return "It is the candidate. Roll it back first."
    if ReleaseRequest.objects.filter(version=version).exists():
        return "A step for it waits for a second admin. Withdraw that first."
    if left := threads_left(version).count():
        return f"It still has {counted(left, 'thread')} paused, at work or failed. Finish or cancel each first."
    return ""


def retire(*, version_id: UUID, by: Person, now: datetime) -> Version:
    require(by, ADMINS)
    with transaction.atomic():
        agent = lock_agent(get_visible(Version.objects.all(), version_id).agent_id)
        version = agent.versions.get(pk=version_id)
        if reason := why_not_retire(agent, version):
            raise Conflict(f"Version {version.name} of {agent} cannot be retired. {reason}")
        version.retired_at = now
        version.save(update_fields=["retired_at"])
        details = {"change": "retired", "version": version.name}
        append(ReceiptKind.CONTROL, f"Retired {version} of {agent}", details, by=by, at=now, agent_id=agent.pk)
    return version


def is_on_retired_version(thread: Thread) -> bool:
    retired = Version.objects.filter(agent=thread.agent_id, retired_at__isnull=False)
    return not thread.is_on_stable_version and retired.filter(name=thread.version).exists()


def require_not_retired(thread: Thread) -> None:
    """Refuse to run an ended thread again on a retired version. Until the transaction ends, it cannot be retired."""
    if thread.is_on_stable_version:
        return
    lock_agent(thread.agent_id)
    if is_on_retired_version(thread):
        raise Conflict("The version of the agent that ran this thread has been retired. Start a new thread.")

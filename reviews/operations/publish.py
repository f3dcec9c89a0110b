"""Drafting and publishing an agent's policy."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..domain.dialects import MAPPABLE
from ..domain.dialects.mapped import Mapped
from ..domain.errors import Conflict
from ..domain.roles import ADMINS
from ..ledger.append import Actor, append
from ..models import Agent, Pause, PauseStatus, Person, Policy, ReceiptKind
from ..queries.access import one, require
from ..queries.policies import describe_policy
from . import doorbell
from .locks import lock_thread
from .pauses import end_pause


def _lock_agent(agent_id: UUID) -> Agent:
    return one(Agent.objects.select_for_update(no_key=True), agent_id)


def draft_policy(*, agent_id: UUID, by: Person) -> Policy:
    """The agent's draft, begun as a copy of the version in force if there is none."""
    require(by, ADMINS)
    with transaction.atomic():
        agent = _lock_agent(agent_id)
        current = agent.policy
        assert current is not None
        copied = {
            name: getattr(current, name) for name in ("team", "checklist", "deadline_minutes", "reasons", "mapping")
        }
        return Policy.objects.get_or_create(agent=agent, number=None, defaults=copied)[0]


def publish(*, policy_id: UUID, by: Person, now: datetime) -> Policy:
    """Put a draft in force for new pauses. Open reviews keep their version, unless the mapping changed."""
    require(by, ADMINS)
    with transaction.atomic():
        agent = _lock_agent(one(Policy.objects.all(), policy_id).agent_id)
        draft = one(Policy.objects.all(), policy_id)
        if draft.number is not None:
            raise Conflict(f"This is already published, as version {draft.number}.")
        remapped = agent.policy is not None and agent.policy.mapping != draft.mapping
        put_in_force(draft, agent, by=by, now=now)
        if remapped:
            _read_again(agent, draft, by, now)
    return draft


def _read_again(agent: Agent, policy: Policy, by: Person, now: datetime) -> None:
    """Undecided pauses should not go on offering answers from a mapping that has just been corrected."""
    waiting = Pause.objects.filter(thread__agent=agent, status=PauseStatus.WAITING, dialect__in=MAPPABLE)
    mapping = policy.answer_mapping
    for pause in waiting.order_by("thread"):
        if pause.dialect == Mapped.name or (mapping and mapping.fits(pause.payload)):
            thread = lock_thread(pause.thread_id)
            if waiting.filter(pk=pause.pk).exists():
                end_pause(
                    pause,
                    PauseStatus.STALE,
                    "A new answer mapping was published.",
                    thread=thread,
                    now=now,
                    by=by,
                )
                thread.needs_reading = True
                doorbell.wake(thread, doorbell.RUN, now=now)


def put_in_force(draft: Policy, agent: Agent, *, by: Actor, now: datetime) -> None:
    draft.number = (agent.policy.number or 0) + 1 if agent.policy else 1
    draft.published_at, draft.published_by = now, by if isinstance(by, Person) else None
    draft.save()
    agent.policy = draft
    agent.save(update_fields=["policy"])
    append(
        ReceiptKind.POLICY,
        f"Published {draft}",
        {"policy": describe_policy(draft)},
        by=by,
        at=now,
        policy=draft,
    )

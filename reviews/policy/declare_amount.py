"""Declaring which argument of an action is its amount."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import get_visible, require
from ..core.locks import lock_agent
from ..domain.errors import Conflict
from ..domain.roles import ADMINS
from ..models import Agent, Person, Policy
from ..models.policy import CONTENT
from ..notifications.events import Event
from ..notifications.notify import announce
from ..rules.valuation import AmountSource
from .draft import change_draft, draft_policy, lock_draft_of
from .publish import put_in_force
from .revalue import apply_amounts, lock_affected


def declare_amount(*, agent_id: UUID, source: AmountSource, by: Person, now: datetime) -> Policy:
    """Publish the declaration by itself or, if it could change what a rule decides, put it in the draft.

    Returns the new version or the draft.
    """
    require(by, ADMINS)
    with transaction.atomic():
        lock_draft_of(agent_id)
        reviews = lock_affected(agent_id, [source])
        agent = lock_agent(agent_id)
        current = agent.policy
        assert current is not None
        if current.terms.amount_source(source.action):
            raise Conflict(f"Version {current.number} already declares this action. Start a draft to change that.")
        if current.terms.reads_amounts:
            return _put_in_draft(agent, source, by)
        policy = Policy(agent=agent, editors=[by.pk], **{name: getattr(current, name) for name in CONTENT})
        policy.amounts = [*current.amounts, source.as_written()]
        put_in_force(policy, agent, by=by, now=now)
        _keep_in_draft(agent, source)
        apply_amounts(policy, reviews, by=by, now=now)
        text = f"{by} declared an amount and published {policy}, without a second person."
        announce(Event.CONTROL_CHANGED, text, about=policy.get_absolute_url(), now=now)
    return policy


def apply_declared(*, agent_id: UUID, by: Person, now: datetime) -> int:
    """Apply the Amounts in force to open reviews that missed their publication. Returns how many there were."""
    require(by, ADMINS)
    with transaction.atomic():
        policy = get_visible(Agent.objects.select_related("policy"), agent_id).policy
        assert policy is not None
        reviews = lock_affected(agent_id, policy.terms.amounts)
        if lock_agent(agent_id).policy_id != policy.pk:
            raise Conflict("A new version has just been published. Look at it first.")
        apply_amounts(policy, reviews, by=by, now=now)
    return len(reviews)


def _put_in_draft(agent: Agent, source: AmountSource, by: Person) -> Policy:
    draft = draft_policy(agent_id=agent.pk, by=by)
    others = [each.as_written() for each in draft.terms.amounts if each.action != source.action]
    changes = {"amounts": [*others, source.as_written()]}
    return change_draft(policy_id=draft.pk, revision=draft.revision, changes=changes, by=by)


def _keep_in_draft(agent: Agent, source: AmountSource) -> None:
    """Copy a declaration to the draft, or publishing would undo it. It is in force, so it adds no editor."""
    draft = lock_draft_of(agent.pk)
    if draft and not draft.terms.amount_source(source.action):
        draft.amounts = [*draft.amounts, source.as_written()]
        draft.revision += 1
        draft.save(update_fields=["amounts", "revision"])

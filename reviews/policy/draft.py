"""Drafting an agent's policy. Every change names its author, who then cannot be the one to publish it."""

from collections.abc import Mapping
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import get_visible, require_admin
from ..core.locks import lock_agent, lock_draft
from ..core.receipts import Actor
from ..domain.errors import Conflict, Invalid
from ..models import Agent, Person, Policy
from ..models.policy import CONTENT
from ..notifications.notify import clear_notifications
from ..rules.terms import MAX_RULES, Rule


def draft_policy(*, agent_id: UUID, by: Actor) -> Policy:
    """The agent's draft, begun as a copy of the version in force if there is none."""
    require_admin(by)
    with transaction.atomic():
        current = lock_agent(agent_id).policy
        copied = {name: getattr(current, name) for name in CONTENT}
        return Policy.objects.get_or_create(agent_id=agent_id, number=None, defaults=copied)[0]


def lock_draft_of(agent_id: UUID) -> Policy | None:
    return Policy.objects.filter(agent=agent_id, number=None).select_for_update(no_key=True).first()


def change_draft(*, policy_id: UUID, revision: int, changes: Mapping[str, object], by: Actor) -> Policy:
    """Write `changes`, which are columns of CONTENT, to a draft. `revision` is the one that the author saw."""
    require_admin(by)
    assert changes.keys() <= set(CONTENT)
    with transaction.atomic():
        draft = lock_draft(policy_id, revision=revision)
        if any(getattr(draft, name) != value for name, value in changes.items()):
            for name, value in changes.items():
                setattr(draft, name, value)
            if len(draft.rules) > MAX_RULES:
                raise Invalid(f"A policy can have {MAX_RULES} rules at most.")
            if isinstance(by, Person) and by.pk not in draft.editors:
                draft.editors.append(by.pk)
            assert draft.terms  # Building them proves that what is about to be stored can be read back.
            draft.revision += 1
            draft.save()
    return draft


def put_rule(
    *, policy_id: UUID, revision: int, number: int | None, rule: Rule | None, to: int | None = None, by: Actor
) -> Policy:
    """Replace rule `number`, or add one if that is None. A `rule` of None removes it, and `to` moves it."""
    with transaction.atomic():
        rules = list(lock_draft(policy_id, revision=revision).rules)
        if number is not None:
            if not 1 <= number <= len(rules):
                raise Invalid(f"This draft has no rule {number}.")
            del rules[number - 1]
        if rule:
            rules.insert(max(to or number or len(rules) + 1, 1) - 1, rule.as_written())
        return change_draft(policy_id=policy_id, revision=revision, changes={"rules": rules}, by=by)


def import_draft(*, agent: Agent, content: Mapping[str, object], replace: bool, by: Actor) -> Policy:
    with transaction.atomic():
        existing = lock_draft_of(agent.pk)
        if existing and existing.editors and not replace:
            raise Conflict(
                f"{agent} has a draft that someone has edited. Publish or discard it, or choose to replace it."
            )
        draft = existing or draft_policy(agent_id=agent.pk, by=by)
        return change_draft(policy_id=draft.pk, revision=draft.revision, changes=content, by=by)


def discard_draft(*, policy_id: UUID, revision: int, by: Person, now: datetime) -> Agent:
    require_admin(by)
    with transaction.atomic():
        draft = lock_draft(policy_id, revision=revision)
        clear_notifications(f"/admin/reviews/policy/{draft.pk}/publish/", now=now)
        draft.delete()
    return get_visible(Agent.objects.all(), draft.agent_id)

"""Publishing an agent's policy."""

from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db import transaction

from ..core import background
from ..core.access import get_visible, require
from ..core.locks import lock_agent, lock_draft, lock_thread
from ..core.receipts import Actor, append
from ..core.responsibility import admins_besides, is_only_admin
from ..dialects import MAPPABLE
from ..dialects.mapped import Mapped
from ..domain.errors import Conflict, NotAllowed
from ..domain.roles import ADMINS
from ..models import Agent, Pause, PauseStatus, Person, Policy, Precedence, ReceiptKind
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications
from ..threads.pauses import end_pause
from .agent_settings import read_again_for_mappings
from .queries.policies import describe_policy, differences
from .revalue import apply_amounts, lock_affected


def why_not_publish(draft: Policy, person: Person) -> str:
    if person.pk not in draft.editors or settings.MEREHAVEN_SELF_PUBLISH or is_only_admin(person):
        return ""
    reason = "You have edited this draft, so another admin must publish it."
    if admins_besides(person.pk):
        return reason
    return f"{reason} There has been another, and there is none now. Make one with “merehaven user NAME --role admin”."


def ask_to_publish(*, policy_id: UUID, by: Person, now: datetime) -> list[Person]:
    """Tell the admins who may publish a draft, and return them."""
    require(by, ADMINS)
    draft = get_visible(Policy.objects.filter(number=None), policy_id)
    others = admins_besides(by.pk, *draft.editors)
    if not others:
        raise Conflict("No other admin may publish it: there is none who has not edited the draft.")
    with transaction.atomic():
        text = f"{by} asks for a second admin to publish {draft}."
        announce(Event.CONTROL_CHANGED, text, about=_page(draft), people=others, now=now)
    return others


def _page(draft: Policy) -> str:
    return f"/admin/reviews/policy/{draft.pk}/publish/"


def publish(*, policy_id: UUID, revision: int, by: Person, now: datetime) -> Policy:
    """Put this revision of the draft in force. Open reviews keep their version, but take its Amounts and mapping."""
    require(by, ADMINS)
    with transaction.atomic():
        draft = lock_draft(policy_id, revision=revision)
        current = draft.agent.policy
        assert current is not None
        if reason := why_not_publish(draft, by):
            raise NotAllowed(reason)
        if not differences(current, draft):
            raise Conflict(f"The draft is the same as version {current.number}, so there is nothing to publish.")
        if current.mapping != draft.mapping:
            _end_remapped_pauses(draft, by, now)
            read_again_for_mappings(draft.agent, now=now)
        reviews = lock_affected(draft.agent_id, draft.terms.amounts)
        put_in_force(draft, lock_agent(draft.agent_id), by=by, now=now)
        apply_amounts(draft, reviews, by=by, now=now)
        clear_notifications(_page(draft), now=now)
        announce(Event.CONTROL_CHANGED, f"{by} published {draft}.", about=draft.get_absolute_url(), now=now)
    return draft


def _end_remapped_pauses(policy: Policy, by: Person, now: datetime) -> None:
    """Have undecided pauses read again, so that they offer no answers from the earlier mapping."""
    waiting = Pause.objects.filter(thread__agent=policy.agent_id, status=PauseStatus.WAITING, dialect__in=MAPPABLE)
    mapping = policy.answer_mapping
    for pause in waiting.order_by("thread"):
        if pause.dialect == Mapped.name or (mapping and mapping.fits(pause.payload)):
            thread = lock_thread(pause.thread_id)
            if waiting.filter(pk=pause.pk).exists():
                cause = "A new answer mapping was published."
                end_pause(pause, PauseStatus.STALE, cause, thread=thread, now=now, by=by)
                thread.needs_reading = True
                background.wake(thread, Precedence.SINGLE, now=now)


def put_in_force(draft: Policy, agent: Agent, *, by: Actor, now: datetime) -> None:
    draft.number = (agent.policy.number or 0) + 1 if agent.policy else 1
    draft.published_at = now
    draft.published_by = by if isinstance(by, Person) else None
    draft.save()
    agent.policy = draft
    agent.save(update_fields=["policy"])
    is_alone = isinstance(by, Person) and by.pk in draft.editors
    details = {
        "policy": describe_policy(draft),
        "drafted_by": list(Person.objects.filter(pk__in=draft.editors).values_list("username", flat=True)),
        "second_person": isinstance(by, Person) and not is_alone,
    }
    summary = f"Published {draft}"
    if is_alone:
        assert isinstance(by, Person)
        details["only_admin"] = is_only_admin(by)
        summary += ", without a second person" + (", by the only admin" if details["only_admin"] else "")
    append(ReceiptKind.POLICY, summary, details, by=by, at=now, policy=draft)

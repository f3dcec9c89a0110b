"""Setting up the demo. Its queue is filled by really running the agents."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from reviews.connections.register import FirstPolicy, register_agent
from reviews.controls.promote import confirm_promotion, request_promotion
from reviews.core.lookups import find_agent
from reviews.domain.errors import Invalid
from reviews.models import ActorType, Agent, Person, Policy, Stage
from reviews.models.policy import CONTENT
from reviews.policy.checklists import ensure_checklist
from reviews.policy.publish import put_in_force
from reviews.runtime import catalog
from reviews.staffing.recount import recount_staffing

from . import chat, history
from .bank.models import CURRENCY
from .bank.seed import open_books
from .library import embeddings
from .policies import AMOUNTS, CHECKLISTS, FIRST_POLICIES
from .scenarios import CASES, play

# A copilot thread that needs no review goes on to write to its memory, and so would a fork of it.
_UNSAFE_TO_REPLAY = {"copilot"}


def founded(now: datetime) -> datetime:
    """When the demo's accounts and agents are made: before its history, if it is to have one."""
    is_new = not Person.objects.filter(is_demo=True).exists()
    return history.beginning(now) if is_new and settings.MEREHAVEN_DEMO_HISTORY else now


def register(*, now: datetime, since: datetime | None = None) -> None:
    _check_models()
    open_books(now=now)
    known = set(Agent.objects.values_list("name", flat=True))
    for name in (name for name in FIRST_POLICIES if name not in known):
        _register(name, since or now)


def _check_models() -> None:
    try:
        if chat.model_name():
            chat.chat_model()
        embeddings.check()
    except chat.Misconfigured as error:
        raise Invalid(str(error)) from None


@transaction.atomic
def _register(name: str, now: datetime) -> None:
    purpose = catalog.sources()[name].description
    agent = register_agent(name=name, purpose=purpose, first_policy=_first_policy(name), now=now)
    agent.safe_to_replay = name not in _UNSAFE_TO_REPLAY
    agent.save(update_fields=["safe_to_replay"])
    if name in AMOUNTS:
        _declare_amounts(agent, now)


def _declare_amounts(agent: Agent, now: datetime) -> None:
    """Publish a second version of the agent's policy, which adds its Amounts."""
    policy = Policy(agent=agent, **{name: getattr(agent.policy, name) for name in CONTENT})
    policy.amounts = [source.as_written() for source in AMOUNTS[agent.name]]
    put_in_force(policy, agent, by=ActorType.OPERATOR, now=now)


def _first_policy(name: str) -> FirstPolicy:
    policy = FIRST_POLICIES[name]
    named = [rule.checklist for rule in policy.rules if rule.checklist]
    ids = {checklist: str(ensure_checklist(checklist, CHECKLISTS[checklist]).pk) for checklist in named}
    return replace(policy, rules=[rule.model_copy(update=rule.renamed({}, ids)) for rule in policy.rules])


def demo_service() -> Person | None:
    return Person.objects.filter(is_demo=True, role="service", is_active=True).first()


@transaction.atomic
def bound_cards(*, now: datetime) -> None:
    """Let the cards policy decide the easy cases, as the demo's admins. A stage that anyone has moved is left alone."""
    agent = find_agent("cards")
    admins = Person.objects.filter(is_demo=True, role="admin", is_active=True)
    if agent.stage_since is None and not hasattr(agent, "promotion") and len(admins) > 1:
        asked = request_promotion(
            agent_id=agent.pk,
            stage=Stage.BOUNDED,
            message="For the demo: people should see only the risky few.",
            daily_count=200,
            daily_values={CURRENCY: Decimal(500_000)},
            by=admins[0],
            now=now,
        )
        confirm_promotion(promotion_id=asked.pk, by=admins[1], now=now)


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Silence warnings. The cases make the bank fail on purpose, and warnings of that would greet a newcomer."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def fill_queue(*, now: datetime, since: datetime | None = None) -> None:
    """Play the demo's cases, with no model so as to start quickly. Idempotency keys stop a restart adding any twice."""
    if (service := demo_service()) is None:
        return
    bound_cards(now=since or now)
    with chat.without_a_model(), _without_warnings():
        if since and since < now:
            history.make_history(first=since, until=now)
        history.finish()
        now = max(now, timezone.now())
        for key in CASES:
            play(key, by=service, now=now)
    recount_staffing(now=timezone.now())  # So that the first visitor need not wait for the scheduler.

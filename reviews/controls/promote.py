"""Changing an agent's stage. A promotion goes one stage up and takes two admins; a demotion takes one person."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from django.db import transaction

from ..core.access import get_visible, require
from ..core.locks import lock_agent, lock_controls
from ..core.messages import check_message
from ..core.receipts import append
from ..core.responsibility import admins_besides, require_own_agent
from ..domain.errors import Conflict, Invalid, NotAllowed
from ..domain.roles import ADMINS, INTERVENERS, Role
from ..domain.values import JsonObject
from ..models import Agent, Person, Promotion, ReceiptKind, Stage
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications
from .alarms import drop_promotion, stage_page
from .held_threads import wake_held_threads
from .queries import record_of


def next_stage(agent: Agent) -> Stage:
    """The stage above the agent's. A bounded agent stays bounded, and is promoted to new bounds."""
    return list(Stage)[min(Stage(agent.stage).height + 1, Stage.BOUNDED.height)]


def request_promotion(
    *,
    agent_id: UUID,
    stage: Stage,
    message: str,
    daily_count: int = 0,
    daily_values: Mapping[str, Decimal] | None = None,
    by: Person,
    now: datetime,
) -> Promotion:
    require(by, ADMINS)
    check_message(message, required=True)
    if stage is Stage.BOUNDED and daily_count < 1:
        raise Invalid.at("daily_count", "Say how many actions allow rules may approve in a day.")
    with transaction.atomic():
        agent = lock_agent(agent_id)
        if stage is not next_stage(agent):
            raise Conflict(f"{agent} is at the {agent.stage} stage, so it can go only to {next_stage(agent)}.")
        if Promotion.objects.filter(agent=agent).exists():
            raise Conflict(f"A promotion of {agent} is already waiting. Confirm or withdraw that one.")
        promotion = Promotion.objects.create(
            agent=agent,
            stage=stage,
            message=message,
            daily_count=daily_count,
            daily_values={currency: f"{value:f}" for currency, value in (daily_values or {}).items()},
            requested_by=by,
            requested_at=now,
        )
        details = {"change": "promotion_requested"} | _described(promotion)
        wish = f"change the bounds of {agent}" if stage == agent.stage else f"promote {agent} to {stage}"
        append(ReceiptKind.CONTROL, f"Asked to {wish}", details, by=by, at=now, agent_id=agent.pk)
        text = f"{by} asks for a second admin to {wish}."
        announce(Event.CONTROL_CHANGED, text, about=stage_page(agent), people=admins_besides(by.pk), now=now)
    return promotion


def _described(promotion: Promotion) -> JsonObject:
    bounds = {"daily_count": promotion.daily_count, "daily_values": promotion.daily_values}
    asked = {"to": promotion.stage, "requested_by": promotion.requested_by.username, "message": promotion.message}
    return asked | (bounds if promotion.stage == Stage.BOUNDED else {})


def _pop_promotion(promotion_id: UUID, now: datetime) -> tuple[Promotion, Agent]:
    promotion = Promotion.objects.filter(pk=promotion_id).first()
    agent = lock_agent(promotion.agent_id) if promotion else None
    if not (promotion and agent and Promotion.objects.filter(pk=promotion_id).delete()[0]):
        raise Conflict("That request is no longer waiting.")
    clear_notifications(stage_page(agent), now=now)
    return promotion, agent


def confirm_promotion(*, promotion_id: UUID, by: Person, now: datetime) -> Agent:
    require(by, ADMINS)
    with transaction.atomic():
        lock_controls(to_change=True)
        if waiting := Promotion.objects.filter(pk=promotion_id).first():
            wake_held_threads(waiting.agent, now=now)
        promotion, agent = _pop_promotion(promotion_id, now)
        if promotion.requested_by_id == by.pk:
            raise NotAllowed("You asked for this promotion, so another admin must confirm it.")
        record = record_of(agent, now)
        if promotion.stage == Stage.BOUNDED and record.open_alarms:
            raise Conflict(f"{agent} has an alarm that no manager has cleared, so it cannot be bounded yet.")
        agent.daily_count = promotion.daily_count
        agent.daily_values = promotion.daily_values
        _move(agent, Stage(promotion.stage), _described(promotion) | {"evidence": record}, by, now)
    return agent


def withdraw_promotion(*, promotion_id: UUID, by: Person, now: datetime) -> None:
    require(by, ADMINS)
    with transaction.atomic():
        promotion, agent = _pop_promotion(promotion_id, now)
        details = {"change": "promotion_withdrawn"} | _described(promotion)
        append(ReceiptKind.CONTROL, f"Withdrew the promotion of {agent}", details, by=by, at=now, agent_id=agent.pk)


def demote(*, agent_id: UUID, stage: Stage, message: str, by: Person, now: datetime) -> Agent:
    require(by, INTERVENERS)
    check_message(message, required=True)
    with transaction.atomic():
        lock_controls(to_change=True)
        wake_held_threads(get_visible(Agent.objects.all(), agent_id), now=now)
        agent = lock_agent(agent_id)
        if by.role != Role.ADMIN:
            require_own_agent(by, agent, to=f"lower the stage of {agent}, besides an admin. You can still stop it")
        if stage.height >= Stage(agent.stage).height:
            raise Conflict(f"{agent} is at the {agent.stage} stage. Going to {stage} is not a step down.")
        drop_promotion(agent, now=now)
        _move(agent, stage, {"to": stage, "message": message}, by, now)
    return agent


def _move(agent: Agent, stage: Stage, details: JsonObject, by: Person, now: datetime) -> None:
    details = {"change": "stage", "from": agent.stage} | details
    if stage != agent.stage:
        agent.stage = stage
        agent.stage_since = now
    agent.save(update_fields=["stage", "stage_since", "daily_count", "daily_values"])
    append(ReceiptKind.CONTROL, f"{agent} is now at the {stage} stage", details, by=by, at=now, agent_id=agent.pk)
    announce(Event.CONTROL_CHANGED, f"{by} moved {agent} to the {stage} stage.", about="/console/agents/", now=now)

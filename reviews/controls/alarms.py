"""Raising an alarm, and automatically demoting a bounded agent."""

from datetime import datetime

from ..core.receipts import append
from ..core.responsibility import all_managers, teams_of_agent, teams_of_thread
from ..models import ActorType, Agent, Alarm, AlarmKind, Promotion, ReceiptKind, Stage, Thread
from ..notifications.call_managers import call_managers
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications
from .drift import has_drifted
from .queries import override_rates


def raise_alarm(kind: AlarmKind, text: str, *, agent: Agent | None, thread: Thread | None, now: datetime) -> None:
    alarm = Alarm.objects.create(kind=kind, agent=agent, thread=thread, text=text, raised_at=now)
    part = f"alarm-{alarm.pk}"
    if agent is None:
        announce(Event.ALARM_RAISED, text, about="/attention/", part=part, people=all_managers(), now=now)
        return
    team_ids = teams_of_thread(thread) if thread else teams_of_agent(agent)
    said = f"Alarm on {thread or agent}. {text}"
    call_managers(Event.ALARM_RAISED, said, team_ids=team_ids, about=thread or "/attention/", part=part, now=now)


def stage_page(agent: Agent) -> str:
    return f"/admin/reviews/agent/{agent.pk}/stage/"


def drop_promotion(agent: Agent, *, now: datetime) -> None:
    """Delete a demoted agent's waiting promotion, and the notifications about it."""
    Promotion.objects.filter(agent=agent).delete()
    clear_notifications(stage_page(agent), now=now)


def demote_if_bounded(agent: Agent, cause: str, *, now: datetime) -> None:
    """Drop a bounded agent to the assisted stage, where people approve everything."""
    if not Agent.objects.filter(pk=agent.pk, stage=Stage.BOUNDED).update(stage=Stage.ASSISTED, stage_since=now):
        return
    agent.stage = Stage.ASSISTED
    drop_promotion(agent, now=now)
    details = {"change": "stage", "from": Stage.BOUNDED, "to": Stage.ASSISTED, "cause": cause}
    summary = f"{agent} dropped to assisted"
    append(ReceiptKind.CONTROL, summary, details, by=ActorType.SYSTEM, at=now, agent_id=agent.pk)
    raise_alarm(
        AlarmKind.DEMOTION, f"It has dropped from bounded to assisted. {cause}", agent=agent, thread=None, now=now
    )


def watch_for_drift(agent: Agent, *, now: datetime) -> None:
    if agent.stage == Stage.BOUNDED:
        recent, baseline = override_rates(agent)
        if has_drifted(recent, baseline):
            cause = f"People edited or rejected {recent} of its latest proposals, against {baseline} before."
            demote_if_bounded(agent, cause, now=now)

"""The console's page of agents: stopping them, lifting stops and lowering stages."""

from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from ..core.access import get_visible
from ..core.responsibility import answers_for, team_names, teams_of_agent
from ..domain.errors import Conflict, Invalid
from ..domain.roles import MANAGERS
from ..models import Agent, Spend, Stage, Stop
from ..queue.views.managing import refused
from ..threads.queries.backlog import Backlog, backlogs
from ..web.pages import Request, back, our_path, page, posted_id
from . import promote, stop
from .queries import held_threads, stops


@dataclass(frozen=True)
class AgentRow:
    agent: Agent
    is_mine: bool
    stops: list[Stop]
    held: int
    spent: Spend | None
    backlog: Backlog

    @property
    def teams(self) -> str:
        return team_names(teams_of_agent(self.agent))


@page(MANAGERS)
def agents(request: Request) -> HttpResponse:
    switches = list(stops())
    held = held_threads()
    spent = {spend.agent_id: spend for spend in Spend.objects.filter(day=timezone.localdate())}
    rows = [
        AgentRow(
            agent=backlog.agent,
            is_mine=answers_for(request.user, backlog.agent),
            stops=[switch for switch in switches if switch.agent_id == backlog.agent.pk],
            held=held.get(backlog.agent.pk, 0),
            spent=spent.get(backlog.agent.pk),
            backlog=backlog,
        )
        for backlog in backlogs(timezone.now())
    ]
    context = {
        "rows": rows,
        "global_stops": [switch for switch in switches if switch.agent_id is None],
        "has_others": any(not row.is_mine for row in rows),
        "may_lift_all": not rows or any(row.is_mine for row in rows),
    }
    return render(request, "controls/agents.html", context)


@page(MANAGERS, "POST")
def control(request: Request) -> HttpResponse:
    try:
        messages.success(request, _act(request))
    except (Invalid, Conflict) as refusal:
        return refused(request, refusal, back_to=our_path(request.POST.get("next", "")) or reverse("console-agents"))
    return back(request, "console-agents")


def _act(request: Request) -> str:
    """Do what the form asks, and say what happened."""
    given = request.POST
    message = given.get("message", "")
    now = timezone.now()
    if given.get("intent") == "lift":
        _, effect = stop.lift(stop_id=posted_id(request, "stop"), message=message, by=request.user, now=now)
        return effect
    if given.get("intent") == "demote" and given.get("stage") in list(Stage):
        stage = Stage(given.get("stage", ""))
        agent = promote.demote(
            agent_id=posted_id(request, "agent"), stage=stage, message=message, by=request.user, now=now
        )
        return f"{agent} is now at the {stage} stage."
    if given.get("intent") == "stop":
        target = get_visible(Agent.objects.all(), posted_id(request, "agent")) if "agent" in given else None
        switch = stop.stop(agent=target, message=message, by=request.user, now=now)
        return f"{switch.scope} was stopped."
    raise Invalid("Choose what to do.")

"""The page on which a manager or an admin starts a thread."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...core.access import own_agents, threads_for
from ...domain.roles import ADMINS, INTERVENERS
from ...models import Agent, Person
from ...web.pages import Request, form_page, page, posted
from ..forms import StartForm
from ..start import start_by_hand

_TEMPLATE = "threads/start.html"


@page(INTERVENERS, "GET", "POST")
def start_thread(request: Request) -> HttpResponse:
    agents = _startable_agents(request.user)
    if request.POST.get("intent") == "hints":  # Without script, a button asks what the chosen agent takes.
        form = StartForm(None, agents=agents, initial=request.POST.dict())
        return render(request, _TEMPLATE, {"form": form, "agents": agents})
    chosen = agents[0].name if len(agents) == 1 else request.GET.get("agent", "")
    form = StartForm(posted(request), agents=agents, initial={"agent": chosen})
    return form_page(request, _TEMPLATE, {"form": form, "agents": agents}, form, save=lambda: _start(request, form))


def _startable_agents(person: Person) -> list[Agent]:
    agents = Agent.objects.select_related("policy") if person.role in ADMINS else own_agents(person)
    return [agent for agent in agents if agent.is_available and not agent.is_external]


def _start(request: Request, form: StartForm) -> HttpResponse:
    agent = form.chosen_agent
    assert agent is not None
    thread, _ = start_by_hand(agent=agent, request=form.thread_request(), by=request.user, now=timezone.now())
    if threads_for(request.user).filter(pk=thread.pk).exists():
        messages.success(request, f"{thread} was started.")
        return redirect(thread)
    messages.success(request, f"{thread} was started. It belongs to {thread.team}, so it is not in your list.")
    return redirect("threads")

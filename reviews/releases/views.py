"""The pages of releases: every agent's at a glance, and one agent's versions with their comparison."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ..connections.versions import add_assistant, other_assistants
from ..core.access import get_visible, require
from ..domain.errors import Conflict, Invalid
from ..domain.roles import ADMINS, DECIDERS, INTERVENERS, OVERSEERS
from ..models import STEPS, Canary, ReleaseRequest
from ..web.pages import Request, as_id, form_page, page, posted, posted_id
from . import pilots, steps
from .choosing import MOST_PILOT_THREADS
from .comparison import evidence_on, thin_evidence
from .forms import AssistantForm, PilotForm, RollBackForm, StepForm
from .measures import GUARDS
from .queries import agents_with_releases_for, overview_for, pilots_of, versions_of
from .retire import retire
from .roll_back import roll_back
from .table import TOGETHER, rows_of, selections_of

_CANARIES_LISTED = 20


@page(OVERSEERS)
def overview(request: Request) -> HttpResponse:
    return render(request, "releases/overview.html", {"agents": overview_for(request.user)})


@page(OVERSEERS, "GET", "HEAD", "POST")
def agent_releases(request: Request, agent_id: UUID) -> HttpResponse:
    if request.method == "POST":
        require(request.user, INTERVENERS)
    agent = get_visible(agents_with_releases_for(request.user), agent_id)
    versions = versions_of(agent)
    intent = request.POST.get("intent")
    forms = {
        "request": StepForm(request.POST if intent == "request" else None, versions),
        "roll_back": RollBackForm(request.POST if intent == "roll_back" else None),
        "add_pilots": PilotForm(request.POST if intent == "add_pilots" else None),
    }
    bound = [form for form in forms.values() if form.is_bound]

    def save() -> HttpResponse:
        messages.success(request, _act(request, *bound))
        return redirect(agent.releases_url)

    canaries = agent.canaries.select_related("candidate", "stable", "ended_by").order_by("-started_at")
    shown = get_visible(canaries, as_id(request.GET["canary"])) if "canary" in request.GET else canaries.first()
    context = {
        "agent": agent,
        "versions": versions,
        "steps": STEPS,
        "waiting": ReleaseRequest.objects.filter(agent=agent).first(),
        "forms": forms,
        "canaries": canaries[:_CANARIES_LISTED],
        "is_admin": request.user.role in ADMINS,
        "may_roll_back": request.user.role in INTERVENERS,
        # A manager may decide a pilot's review, and must not know its version.
        "shows_pilots": agent.canary is not None and request.user.role not in DECIDERS,
        "most_pilot_threads": MOST_PILOT_THREADS,
        "thin_evidence": thin_evidence(agent.canary) if agent.canary else "",
        "pilots": pilots_of(agent),
    }
    if shown:
        context |= _comparison(shown, request.GET.get("threads", TOGETHER))
    return form_page(request, "releases/agent.html", context, *bound, save=save)


def _comparison(canary: Canary, chosen: str) -> dict[str, Any]:
    selections = selections_of(canary)
    chosen = chosen if chosen in selections else TOGETHER
    return {
        "shown": canary,
        "selections": selections,
        "chosen": chosen,
        "rows": rows_of(canary, selections[chosen]),
        "evidence": [evidence_on(canary, guard) for guard in GUARDS] if canary.ended_at is None else [],
    }


def _act(request: Request, form: Any = None) -> str:
    """Do what the form asks, and say what happened."""
    by = request.user
    now = timezone.now()
    match request.POST.get("intent"):
        case "request":
            version, percent = form.steps[form.cleaned_data["step"]]
            message = form.cleaned_data["message"]
            steps.request_step(version_id=version.pk, percent=percent, message=message, by=by, now=now)
            return "A second admin must confirm it."
        case "confirm":
            return steps.confirm_step(request_id=posted_id(request, "request"), by=by, now=now)
        case "withdraw":
            steps.withdraw_step(request_id=posted_id(request, "request"), by=by, now=now)
            return "The request was withdrawn."
        case "roll_back":
            canary = roll_back(canary_id=posted_id(request, "canary"), **form.cleaned_data, by=by, now=now)
            return f"New threads go to {canary.stable} again."
        case "add_pilots":
            pilots.add_pilots(canary_id=posted_id(request, "canary"), **form.cleaned_data, by=by, now=now)
            return "Their new threads go to the candidate."
        case "remove_pilot":
            pilots.remove_pilot(
                canary_id=posted_id(request, "canary"), pilot_id=posted_id(request, "pilot"), by=by, now=now
            )
            return "The pilot was removed."
        case "retire":
            version = retire(version_id=posted_id(request, "version"), by=by, now=now)
            return f"Version {version.name} is retired."
    raise Invalid("Choose what to do.")


@page(ADMINS, "GET", "HEAD", "POST")
def add_version(request: Request, agent_id: UUID) -> HttpResponse:
    agent = get_visible(agents_with_releases_for(request.user), agent_id)
    problem = ""
    try:
        assistants = other_assistants(agent)
    except Conflict as error:
        assistants = []
        problem = str(error)
    form = AssistantForm(posted(request), assistants)

    def save() -> HttpResponse:
        given = form.cleaned_data
        version = add_assistant(
            agent_id=agent.pk, assistant_id=given["assistant"], name=given["name"], by=request.user, now=timezone.now()
        )
        messages.success(request, f"Version {version.name} was added. It gets no threads until a canary starts.")
        return redirect(agent.releases_url)

    context = {"agent": agent, "form": form, "assistants": assistants, "problem": problem}
    return form_page(request, "releases/add_version.html", context, form, save=save)

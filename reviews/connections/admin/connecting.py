"""Connect an agent: choose how it runs, copy a snippet, and see its first review arrive."""

from dataclasses import dataclass
from datetime import datetime

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone

from ...core.access import reviews_for
from ...domain.roles import DECIDERS
from ...models import Agent, Person, Review
from ...web.pages import Request, filters, form_page, posted
from ..external import check_agent_name, connect_external


@dataclass(frozen=True)
class Way:
    key: str
    """Also the name of its snippet, in templates/connections/snippets/."""
    title: str
    summary: str
    instruction: str
    guide: str
    is_external: bool = True


WAYS = (
    Way(
        "langgraph",
        "LangGraph in your own service",
        "It keeps its own checkpointer. Any replica resumes a thread.",
        "Wrap your compiled graph, and call the wrapper in its place",
        "external/langgraph.md",
    ),
    Way(
        "function",
        "A Python function",
        "A decorator on any tool, in any framework or none.",
        "Save this as pay.py, and run it",
        "external/function.md",
    ),
    Way(
        "openai",
        "OpenAI Agents SDK",
        "Tools that are marked needs_approval.",
        "Pass each run’s result to review",
        "external/openai-agents.md",
    ),
    Way(
        "pydantic",
        "Pydantic AI",
        "Tools that are marked requires_approval.",
        "Pass each run’s result to review",
        "external/pydantic-ai.md",
    ),
    Way(
        "mcp",
        "An MCP client",
        "A coding assistant, with a gateway in front of any server.",
        "Add this to your assistant’s configuration, with your server’s command after the two hyphens",
        "external/mcp.md",
    ),
    Way(
        "http",
        "Anything else, over HTTP",
        "LangGraph.js, or any other language.",
        "Send a first request",
        "external/http.md",
    ),
    Way(
        "hosted",
        "Hosted by Merehaven",
        "Merehaven runs a Python graph from its langgraph.json.",
        "On Merehaven’s machine, start it with your project. Then start a thread from Threads",
        "developer/connect-your-agent.md",
        is_external=False,
    ),
    Way(
        "server",
        "On an Agent Server",
        "It stays there, in Python or JavaScript, and Merehaven polls it.",
        "On Merehaven’s machine, connect the server. Then run a thread that pauses",
        "developer/connect-your-agent.md",
        is_external=False,
    ),
)


class ConnectForm(forms.Form):
    way = forms.ChoiceField(
        label="How it runs",
        choices=[(way.key, way.title) for way in WAYS],
        error_messages={"required": "Choose one."},
    )
    agent = forms.CharField(
        label="Its name",
        max_length=100,
        help_text="Such as payments. For a hosted graph, or one on an Agent Server, use its name in langgraph.json.",
    )


class Watching(forms.Form):
    agent = forms.CharField(max_length=100)
    since = forms.DateTimeField()


def connect(request: Request) -> HttpResponse:
    form = ConnectForm(posted(request))

    def save() -> HttpResponse:
        way = next(each for each in WAYS if each.key == form.cleaned_data["way"])
        name = form.cleaned_data["agent"]
        now = timezone.now()
        check_agent_name(name)
        is_known = Agent.objects.filter(name=name).exists()
        token = connect_external(name=name, by=request.user, now=now) if way.is_external else ""
        values = {"name": name, "token": token, "url": settings.MEREHAVEN_URL}
        snippet = render_to_string(f"connections/snippets/{way.key}.txt", values).strip()
        context = values | {"way": way, "snippet": snippet, "since": now.isoformat(), "is_known": is_known}
        return render(request, "connections/connected.html", context)

    context = {"form": form, "ways": WAYS, "chosen": request.POST.get("way")}
    return form_page(request, "connections/connect.html", context, form, save=save)


def first_review(request: Request) -> HttpResponse:
    """The part of the page that waits for the agent's first review. It says nothing of what the review holds."""
    wanted = filters(Watching(request.GET))
    since: datetime = wanted["since"]
    reviews = Review.objects.filter(agent__name=wanted["agent"], probe_for=None, created_at__gte=since)
    review = reviews.select_related("team").defer("frozen", "search").order_by("created_at").first()
    if review is None:
        return HttpResponse(status=204)  # The page stays as it is, so that a screen reader is not told it again.
    context = {
        "review": review,
        "may_open": reviews_for(request.user).filter(pk=review.pk).exists(),
        "has_deciders": Person.objects.filter(teams=review.team, role__in=DECIDERS, is_active=True).exists(),
        "agent": review.agent,
    }
    return render(request, "connections/first_review.html", context)

"""A visitor's pages: writing to an agent as a customer or a colleague, and following the thread to its outcome."""

from decimal import Decimal
from uuid import uuid4

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django_htmx.http import HttpResponseClientRefresh

from reviews.core.access import get_visible, require, reviews_for, threads_for
from reviews.core.lookups import find_agent
from reviews.domain.errors import Conflict, Invalid
from reviews.domain.messages import Message, as_message, conversation_in
from reviews.domain.roles import AUDITORS, STAFF, Role
from reviews.domain.values import Json
from reviews.domain.words import listed
from reviews.models import Agent, Person, Thread, ThreadStatus
from reviews.queue.decide import PAST_TENSE
from reviews.threads.start import add_input, start
from reviews.web.pages import Request, as_id, page, posted, wants_part
from reviews.web.statuses import status_of

from . import chat
from .bank import portfolios
from .bank.models import Customer, File
from .demo import demo_service
from .policies import FIRST_POLICIES
from .scenarios import CASES, opening_of, play, request_for

VISITORS = STAFF - AUDITORS
_ENDINGS: dict[str, str] = {kind.value: text for kind, text in PAST_TENSE.items()}
_EXAMPLES = {
    "refunds": "I was charged twice for invoice 4471.",
    "payments": "Send £40 to Marta",
    "credit_memo": "They ask for £200,000 for a new press.",
    "cards": "I would like a card with a £2,500 limit.",
    "mortgages": "I would like to borrow £170,000.",
    "complaints": "You charged me an overdraft fee for no reason.",
    "copilot": "Raise the overdraft by £40,000 for seasonal stock.",
    "research": "What redress do we pay for a payment delay?",
    "restructure": "They have breached their covenant. What are our options?",
    "investments": "Please rebalance my portfolio.",
    "fraud": "Card monitoring flagged this account. Please look into it.",
}
"""A message for each agent that a visitor can write to. Accounts payable needs a file, so it has only scenarios."""


def _customers() -> list[tuple[str, str]]:
    companies = dict(File.objects.filter(service="financials").values_list("customer", "facts__company"))
    investors = set(File.objects.filter(service=portfolios.SERVICE).values_list("customer", flat=True))
    choices = []
    for each in Customer.objects.order_by("pk"):
        parts = [f"{each.pk} {each.name}", companies.get(each.pk), "investments" if each.pk in investors else ""]
        choices.append((each.pk, ", ".join(filter(None, parts))))
    return choices


def _agents() -> list[Agent]:
    found = Agent.objects.in_bulk(list(_EXAMPLES), field_name="name")
    return [found[name] for name in _EXAMPLES if name in found]


class Words(forms.Form):
    message = forms.CharField(
        max_length=2000, widget=forms.Textarea({"rows": 3}), error_messages={"required": "Write a message."}
    )


class Opening(Words):
    agent = forms.ChoiceField(choices=lambda: [(each.name, each.title) for each in _agents()])
    customer = forms.ChoiceField(
        choices=_customers,
        help_text="Credit memo, Copilot and Restructure need a company, and Investments a customer who has some. "
        "Research ignores the customer.",
    )
    occasion = forms.UUIDField(initial=uuid4, widget=forms.HiddenInput, required=False)
    """So that a form sent twice starts one thread."""


def _service() -> Person:
    if service := demo_service():
        return service
    raise Conflict("The demo’s service account is not active, so the sandbox can start no thread. Ask an admin.")


def _sandbox_threads() -> QuerySet[Thread]:
    rows = Thread.objects.filter(agent__name__in=list(FIRST_POLICIES), started_by__is_demo=True, forked_from=None)
    return rows.select_related("agent")


def _followed(viewer: Person) -> QuerySet[Thread]:
    """The sandbox's threads that a viewer may follow. Pages show only what whoever asked would see of them."""
    rows = _sandbox_threads()
    return rows if viewer.role == Role.AUDITOR else rows.filter(team__in=viewer.team_ids)


def _with_another_team(request: Request, thread: Thread) -> HttpResponse:
    """Say which team has a case, and who can follow it. It shows nothing of the case itself."""
    if wants_part(request):  # It has moved while it was being followed.
        return HttpResponseClientRefresh()
    accounts = Person.objects.filter(is_demo=True, is_active=True, role__in=STAFF)
    followers = accounts.filter(Q(teams=thread.team) | Q(role=Role.AUDITOR)).distinct()
    names = [person.username for person in followers]
    context = {"team": thread.team, "followers": listed(names) if names else ""}
    return render(request, "sandbox/elsewhere.html", context, status=403)


def _to(thread: Thread) -> HttpResponse:
    return redirect(f"{reverse('sandbox-follow')}?thread={thread.pk}")


def _play(key: str) -> Thread:
    if key not in CASES:
        raise Invalid("There is no such scenario. Choose one from the list.")
    case = CASES[key]
    occasion = str(uuid4())
    now = timezone.now()
    if case.faults or case.meanwhile or case.follow_up:  # These must be timed against the run.
        return play(key, by=_service(), now=now, occasion=occasion)
    return start(agent=find_agent(case.agent), request=opening_of(case, occasion), by=_service(), now=now)[0]


@page(STAFF, "GET", "HEAD", "POST")
def visit(request: Request) -> HttpResponse:
    chosen = request.GET.get("agent", "")
    form = Opening(posted(request), initial={"agent": chosen, "message": _EXAMPLES.get(chosen, "")})
    if request.method == "POST":
        require(request.user, VISITORS)
    if "case" in request.POST:
        return _to(_play(request.POST["case"]))
    if form.is_valid():
        given = form.cleaned_data
        agent = find_agent(given["agent"])
        customer = given["customer"] if "customer_id" in agent.input_fields else ""
        # Going back and sending other words is a new request.
        key = f"{given['occasion'] or uuid4()} {agent.name} {customer} {given['message']}"
        opening = request_for(customer, given["message"], key)
        return _to(start(agent=agent, request=opening, by=_service(), now=timezone.now())[0])
    context = {
        "form": form,
        "may_write": request.user.role in VISITORS,
        "agents": [(each, _EXAMPLES[each.name]) for each in _agents()],
        "recent": _followed(request.user).defer("values").order_by("-created_at")[:6],
        "model": chat.model_name(),
    }
    return render(request, "sandbox/visit.html", context, status=400 if form.errors else 200)


def _exchange(thread: Thread) -> list[Message]:
    """A thread's messages. An agent that works for a colleague keeps only the latest request, questions and reply."""
    values = thread.values if isinstance(thread.values, dict) else {}
    if thread.agent.name in ("accounts_payable", "investments", "fraud"):
        return _words_in(values.get("messages", []))
    latest = {"human": values.get("message"), "ai": values.get("reply")}
    turns = [*({"human": each["message"], "ai": each["question"]} for each in values.get("earlier", ())), latest]
    said = [Message(type=kind, content=text) for turn in turns for kind, text in turn.items() if text]
    return conversation_in(values) or said


def _words_in(messages: list[Json]) -> list[Message]:
    """What a person and a tool-calling agent said, without files, tool calls or their results."""
    said = []
    for message in map(as_message, messages):
        content = message["content"]
        if isinstance(content, list):
            content = " ".join(block["text"] for block in content if isinstance(block, dict) and "text" in block)
        if content and message["type"] in ("human", "ai"):
            said.append(Message(type=message["type"], content=content))
    return said


def _is_in_the_ledger(thread: Thread) -> bool:
    """Whether the ledger shows this thread. It lists money that moved and freezes, so no lending or briefing."""
    if thread.agent.name != "complaints":
        return thread.agent.name in ("refunds", "payments", "fraud")
    result = thread.values.get("result") if isinstance(thread.values, dict) else None
    return bool(Decimal(((result or {}).get("record") or {}).get("amount", 0)))


@page(STAFF, "GET", "HEAD", "POST")
def follow(request: Request) -> HttpResponse:
    if request.method == "POST":
        require(request.user, VISITORS)
    if "thread" not in request.GET:
        return redirect("sandbox-visit")
    thread = get_visible(_sandbox_threads(), as_id(request.GET["thread"]))
    if not _followed(request.user).filter(pk=thread.pk).exists():
        return _with_another_team(request, thread)
    takes_messages = thread.agent.name in _EXAMPLES
    form = Words(posted(request))
    status = 400 if form.errors else 200
    if form.is_bound and not takes_messages:
        raise Invalid("This agent takes no further message. Play one of its scenarios again instead.")
    if form.is_valid():
        try:
            return _to(add_input(thread_id=thread.pk, value=form.cleaned_data, by=_service(), now=timezone.now()))
        except (Conflict, Invalid) as refusal:
            form.add_error("message", str(refusal))
            status = status_of(refusal)
    reviews = reviews_for(request.user).filter(pause__thread=thread).defer("frozen", "amended").order_by("number")
    is_from_customer = takes_messages and thread.agent.name != "fraud" and conversation_in(thread.values)
    context = {
        "thread": thread,
        "exchange": _exchange(thread),
        "speaker": "Customer" if is_from_customer else "Colleague",
        "reviews": [(review, _ENDINGS.get(review.result, review.status)) for review in reviews],
        "is_live": thread.status not in (ThreadStatus.FINISHED, ThreadStatus.CANCELLED),
        "is_in_the_ledger": _is_in_the_ledger(thread),
        "may_inspect": threads_for(request.user).filter(pk=thread.pk).exists(),
        "may_write": takes_messages and request.user.role in VISITORS,
        "form": form,
    }
    template = "sandbox/follow.html#progress" if wants_part(request) else "sandbox/follow.html"
    return render(request, template, context, status=status)

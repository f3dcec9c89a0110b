"""The list of threads, and the ones that need attention."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ..domain.errors import Conflict, Invalid
from ..domain.roles import INTERVENERS, MANAGERS, OVERSEERS
from ..models import ThreadStatus, Trouble
from ..models.fields import choices
from ..operations import intervene as operations
from ..pages import Request, filters, page
from ..queries.access import threads_for
from ..queries.attention import Remedy, alarms_for, failing_messages, remedies, troubled_threads, unreachable_servers
from ..queries.paging import page_of
from .queue import agent_choices

_DONE = {
    Remedy.RETRY: "is being tried again from where it stopped",
    Remedy.ASK_AGAIN: "will ask its question again, in a new review",
    Remedy.CANCEL: "is cancelled",
}


class ThreadFilters(forms.Form):
    search = forms.CharField(required=False, max_length=200)
    agent = forms.ChoiceField(required=False, choices=agent_choices)
    status = forms.ChoiceField(required=False, choices=[("", "Any status"), *choices(ThreadStatus)])


@page(OVERSEERS)
def threads(request: Request) -> HttpResponse:
    form = ThreadFilters(request.GET)
    wanted = filters(form)
    rows = threads_for(request.user).defer("values")
    rows = rows.filter(
        **{{"agent": "agent__name"}.get(name, name): value for name, value in wanted.items() if name != "search"}
    )
    if text := wanted.get("search"):
        rows = rows.filter(Q(subject__in=[text, text.upper()]) | Q(graph_thread_id=text) | _with_id(text))
    found = page_of(rows, ["created_at", "id"], cursor=request.GET.get("cursor", ""), descending=True)
    return render(request, "threads/list.html", {"form": form, "is_filtered": bool(wanted), "page": found})


def _with_id(text: str) -> Q:
    """A thread's reference is the start of its id."""
    digits = text.lower().removeprefix("t-").replace("-", "")
    try:
        return Q(pk__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))
    except ValueError:
        return Q(pk__in=[])


class AttentionFilters(forms.Form):
    agent = forms.ChoiceField(required=False, choices=agent_choices)
    trouble = forms.ChoiceField(required=False, label="Cause", choices=[("", "Any cause"), *choices(Trouble)])


@page(OVERSEERS)
def attention(request: Request) -> HttpResponse:
    form, may_act = AttentionFilters(request.GET), request.user.role in INTERVENERS
    wanted = {{"agent": "agent__name"}.get(name, name): value for name, value in filters(form).items()}
    found = page_of(
        troubled_threads(request.user).filter(**wanted),
        ["created_at", "id"],
        cursor=request.GET.get("cursor", ""),
    )
    context = {
        "form": form,
        "is_filtered": bool(wanted),
        "page": found,
        "entries": [(thread, remedies(thread) if may_act else []) for thread in found.rows],
        "alarms": alarms_for(request.user)[:50],
        "failing_messages": failing_messages(request.user),
        "servers": unreachable_servers(request.user),
    }
    return render(request, "threads/attention.html", context)


@page(INTERVENERS, "POST")
def intervene(request: Request, thread_id: UUID) -> HttpResponse:
    if (chosen := request.POST.get("remedy", "")) not in list(Remedy):
        raise Invalid("Choose retry, ask again or cancel.")
    try:
        thread = operations.intervene(
            thread_id=thread_id,
            remedy=Remedy(chosen),
            message=request.POST.get("message", ""),
            by=request.user,
            now=timezone.now(),
        )
        messages.success(request, f"{thread} {_DONE[Remedy(chosen)]}.")
    except Conflict as refusal:
        messages.warning(request, str(refusal))
    return redirect("attention") if request.POST.get("from") == "attention" else redirect("thread", thread_id)


@page(MANAGERS, "POST")
def clear_alarm(request: Request, alarm_id: UUID) -> HttpResponse:
    operations.clear_alarm(
        alarm_id=alarm_id, message=request.POST.get("message", ""), by=request.user, now=timezone.now()
    )
    messages.success(request, "The alarm is cleared, and your note is in the log.")
    return redirect("attention")

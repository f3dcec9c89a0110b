"""Threads in trouble and alarms, and what is done about them."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...core.paging import page_of
from ...domain.errors import Conflict, Invalid
from ...domain.roles import INTERVENERS, MANAGERS, OVERSEERS
from ...models import Trouble
from ...models.fields import choices
from ...notifications.queries import failing_messages
from ...web.choices import agent_choices
from ...web.pages import Request, filters, page
from .. import intervene as operations
from ..queries.attention import Remedy, alarms_for, may_clear, remedies, troubled_threads, unreachable_servers

DONE = {
    Remedy.RETRY: "is being tried again from where it stopped",
    Remedy.ASK_AGAIN: "will ask its question again, in a new review",
    Remedy.GO_ON: "goes on",
    Remedy.GO_ON_WITHOUT: "will go on without the step",
    Remedy.CANCEL: "is cancelled",
    Remedy.IT_ACTED: "is closed, with your finding that the agent acted",
    Remedy.IT_DID_NOT_ACT: "is closed, with your finding that the agent did not act",
    Remedy.LET_IT_TRY_AGAIN: "waits for the agent to take its answer once more",
}


class AttentionFilters(forms.Form):
    agent = forms.ChoiceField(required=False, choices=agent_choices)
    trouble = forms.ChoiceField(required=False, label="Cause", choices=[("", "Any cause"), *choices(Trouble)])


@page(OVERSEERS)
def attention(request: Request) -> HttpResponse:
    form = AttentionFilters(request.GET)
    may_act = request.user.role in INTERVENERS
    wanted = filters(form)
    if "agent" in wanted:
        wanted["agent__name"] = wanted.pop("agent")
    rows = troubled_threads(request.user).filter(**wanted)
    found = page_of(rows, ["created_at", "id"], cursor=request.GET.get("cursor", ""))
    context = {
        "form": form,
        "is_filtered": bool(wanted),
        "page": found,
        "entries": [(thread, remedies(thread) if may_act else []) for thread in found.rows],
        "alarms": [(alarm, may_clear(request.user, alarm)) for alarm in alarms_for(request.user)[:50]],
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
            result=request.POST.get("result", ""),
            by=request.user,
            now=timezone.now(),
        )
        if not thread.cancelling:  # Until its code has stopped, its page says so instead.
            messages.success(request, f"{thread} {DONE[Remedy(chosen)]}.")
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

"""The list of threads."""

from uuid import UUID

from django import forms
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from ...core.access import batches_for, teams_reviews, threads_for
from ...core.paging import page_of
from ...domain.roles import OVERSEERS
from ...models import Thread, ThreadStatus
from ...models.fields import choices
from ...queue.queries.queue import found_by
from ...web.choices import agent_choices
from ...web.pages import Request, filters, page


class ThreadFilters(forms.Form):
    search = forms.CharField(required=False, max_length=200)
    agent = forms.ChoiceField(required=False, choices=agent_choices)
    status = forms.ChoiceField(required=False, choices=[("", "Any status"), *choices(ThreadStatus)])
    batch = forms.UUIDField(required=False, widget=forms.HiddenInput)


@page(OVERSEERS)
def threads(request: Request) -> HttpResponse:
    form = ThreadFilters(request.GET)
    wanted = filters(form)
    rows = threads_for(request.user).defer("values")
    if "agent" in wanted:
        rows = rows.filter(agent__name=wanted["agent"])
    if "status" in wanted:
        rows = rows.filter(status=wanted["status"])
    batch = None
    if "batch" in wanted:
        rows = rows.filter(batch=wanted["batch"])
        batch = batches_for(request.user).filter(pk=wanted["batch"]).first()
    if text := wanted.get("search"):
        named = Q(subject__in=[text, text.upper()]) | Q(graph_thread_id=text) | Q(reference=text)
        asked = teams_reviews(request.user).filter(found_by(text)).values("pause__thread")
        # A union, since PostgreSQL would read every thread to test them as alternatives.
        rows = rows.filter(pk__in=Thread.objects.filter(named | _with_id(text)).values("pk").union(asked))
    found = page_of(rows, ["created_at", "id"], cursor=request.GET.get("cursor", ""), descending=True)
    context = {"form": form, "is_filtered": bool(wanted), "page": found, "batch": batch}
    return render(request, "threads/list.html", context)


def _with_id(text: str) -> Q:
    """A filter for the threads whose id starts with this text, as a reference such as T-1a2b does."""
    digits = text.lower().removeprefix("t-").replace("-", "")
    try:
        return Q(pk__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))
    except ValueError:
        return Q(pk__in=[])

"""The list of threads."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from ...core.access import batches_for, threads_for
from ...domain.roles import OVERSEERS
from ...models import ThreadStatus
from ...models.fields import choices
from ...web.choices import agent_choices
from ...web.pages import Request, filters, page
from ..queries.search import newest_first, search_threads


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
    cursor = request.GET.get("cursor", "")
    if text := wanted.get("search"):
        found = search_threads(rows, text, viewer=request.user, cursor=cursor)
    else:
        found = newest_first(rows, cursor)
    context = {"form": form, "is_filtered": bool(wanted), "page": found, "batch": batch}
    return render(request, "threads/list.html", context)

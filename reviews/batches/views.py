"""The list of batches, and the page on which one is followed, paused, resumed or cancelled."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ..core.access import batches_for, get_visible
from ..core.paging import page_of
from ..domain.roles import MANAGERS, OVERSEERS
from ..web.choices import agent_choices
from ..web.pages import Request, filters, form_page, page, posted, wants_part
from . import control, queries

_PAGE_SIZE = 20


class BatchFilters(forms.Form):
    search = forms.CharField(required=False, max_length=200)
    agent = forms.ChoiceField(required=False, choices=agent_choices)


class CancelForm(forms.Form):
    message = forms.CharField(
        label="Reason",
        help_text="Optional. It goes on the receipt.",
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )


@page(OVERSEERS)
def batches(request: Request) -> HttpResponse:
    form = BatchFilters(request.GET)
    wanted = filters(form)
    rows = batches_for(request.user)
    if "agent" in wanted:
        rows = rows.filter(agent__name=wanted["agent"])
    if "search" in wanted:
        rows = rows.filter(name__icontains=wanted["search"])
    cursor = request.GET.get("cursor", "")
    found = page_of(rows, ["created_at", "id"], cursor=cursor, descending=True, size=_PAGE_SIZE)
    context = {"form": form, "is_filtered": bool(wanted), "page": found, "rows": queries.progress_of(found.rows)}
    return render(request, "batches/list.html", context)


@page(OVERSEERS)
def batch(request: Request, batch_id: UUID) -> HttpResponse:
    found = get_visible(batches_for(request.user), batch_id)
    (progress,) = queries.progress_of([found])
    context = {
        "batch": found,
        "progress": progress,
        "pace": queries.pace_of(progress, timezone.now()),
        "history": queries.history_of(found),
        "may_control": request.user.role in MANAGERS and not found.cancelled_at,
    }
    if found.cancelled_at:
        context["stopping"] = queries.being_cancelled(found).count()
        context["left"] = queries.left_for_a_manager(found).count()
    return render(request, "batches/batch.html#progress" if wants_part(request) else "batches/batch.html", context)


@page(MANAGERS, "POST")
def pause(request: Request, batch_id: UUID) -> HttpResponse:
    return redirect(control.pause(batch_id=batch_id, by=request.user, now=timezone.now()))


@page(MANAGERS, "POST")
def resume(request: Request, batch_id: UUID) -> HttpResponse:
    resumed = control.resume(batch_id=batch_id, by=request.user, now=timezone.now())
    messages.success(request, "The batch was resumed.")
    return redirect(resumed)


@page(MANAGERS, "GET", "POST")
def cancel(request: Request, batch_id: UUID) -> HttpResponse:
    """Say what cancelling would do, and do it once that is confirmed."""
    found = get_visible(batches_for(request.user), batch_id)
    if found.cancelled_at:
        return redirect(found)
    form = CancelForm(posted(request))

    def save() -> HttpResponse:
        control.cancel(batch_id=batch_id, message=form.cleaned_data["message"], by=request.user, now=timezone.now())
        return redirect(found)

    context = {"batch": found, "form": form, "cancellation": queries.cancellation_of(found)}
    return form_page(request, "batches/cancel.html", context, form, save=save)

"""Erasing a customer, with a dry run first, and legal holds."""

from __future__ import annotations

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern
from django.utils import timezone

from ..admin.inputs import Lines
from ..admin.pages import route
from ..domain.words import counted
from ..models import LegalHold
from ..web.pages import Request, form_page, posted_id
from .customers import Customer
from .delete_remote import delete_anyway, delete_remote, stop_trying, undeleted
from .dry_run import plan_erasure
from .erase import check_reason, erase
from .legal_holds import covered_by_hold, place_hold, release_hold
from .plans import LEAVES, ErasureRequest, PlanChanged

_TEMPLATE = "erasure/erasure.html"
_MOST_UNDELETED_SHOWN = 50


class ErasureForm(forms.Form):
    customer = forms.CharField(label="Customer’s id", max_length=200, help_text="As their reviews show it.")
    names = Lines(label="Also look for", help_text="Their name, email address or account number: one on each line.")
    mentions = forms.BooleanField(
        label="Also erase what only names them, such as other customers’ threads", required=False
    )
    reason = forms.CharField(max_length=500, help_text="Kept for good, so give a case number and not a name.")


class HoldForm(forms.Form):
    prefix = "hold"
    customer = forms.CharField(label="Customer to hold", max_length=200)
    reason = forms.CharField(label="Why it is held", max_length=500)
    in_advance = forms.BooleanField(label="In advance: nothing is stored under this id yet", required=False)


def erasure(request: Request) -> HttpResponse:
    intent = request.POST.get("intent")
    form = ErasureForm(request.POST if intent in ("try", "erase") else None)
    hold_form = HoldForm(request.POST if intent == "hold" else None)
    context = {
        "form": form,
        "hold_form": hold_form,
        "holds": LegalHold.objects.select_related("placed_by"),
        "undeleted": undeleted()[:_MOST_UNDELETED_SHOWN],
        "undeleted_count": undeleted().count,
        "leaves": LEAVES,
        "checkpoint_days": settings.MEREHAVEN_CHECKPOINT_DAYS,
        "receipt_days": settings.MEREHAVEN_RECEIPT_DAYS,
    }

    def save() -> HttpResponse:
        by = request.user
        now = timezone.now()
        match intent:
            case "try" | "erase":
                return _try_or_erase(request, form.cleaned_data, context)
            case "hold":
                _hold(request, hold_form.cleaned_data)
            case "retry":
                _delete_on_servers(request)
            case "delete_anyway":
                delete_anyway(thread_id=posted_id(request, "thread"), by=by, now=now)
                messages.success(request, "Deleted the thread on its Agent Server.")
            case "stop_trying":
                stop_trying(thread_id=posted_id(request, "thread"), by=by, now=now)
                messages.warning(request, "Merehaven will not try again. The thread may still be on its Agent Server.")
            case _:
                reason = request.POST.get("message", "")
                release_hold(hold_id=posted_id(request, "hold"), reason=reason, by=by, now=now)
        return redirect(request.path)

    return form_page(request, _TEMPLATE, context, *(each for each in (form, hold_form) if each.is_bound), save=save)


def _try_or_erase(request: Request, given: dict[str, Any], context: dict[str, Any]) -> HttpResponse:
    wanted = ErasureRequest(
        customer=Customer(given["customer"], tuple(given["names"])),
        with_mentions=given["mentions"],
        key_namespaces=frozenset(request.POST.getlist("key_in")),
    )

    def show_plan(*, has_changed: bool) -> HttpResponse:
        found = {"plan": plan_erasure(request=wanted, by=request.user), "has_changed": has_changed}
        return render(request, _TEMPLATE, context | found, status=409 if has_changed else 200)

    if request.POST["intent"] == "try":
        check_reason(given["reason"], wanted.customer)
        return show_plan(has_changed=False)
    shown = {request.POST.get("plan", "")}
    try:
        plan = erase(request=wanted, reason=given["reason"], shown=shown, by=request.user, now=timezone.now())
    except PlanChanged:
        return show_plan(has_changed=True)
    if not plan.erased:
        return show_plan(has_changed=True)
    messages.success(request, f"Erased {plan.extent}.")
    _delete_on_servers(request)
    return redirect(request.path)


def _delete_on_servers(request: Request) -> None:
    if deleted := delete_remote(by=request.user, now=timezone.now()):
        messages.success(request, f"Deleted {counted(deleted, 'thread')} on Agent Servers.")
    if remaining := undeleted().count():
        messages.warning(request, f"{counted(remaining, 'erased thread')} could not be deleted on an Agent Server.")


def _hold(request: Request, given: dict[str, Any]) -> None:
    customer = Customer(given["customer"])
    now = timezone.now()
    place_hold(customer=customer, reason=given["reason"], in_advance=given["in_advance"], by=request.user, now=now)
    messages.success(request, f"The hold is placed. It covers {covered_by_hold(customer) or 'nothing yet'}.")


@admin.register(LegalHold)
class ErasureAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    actions = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        return [route("", erasure, "reviews_legalhold_changelist", "GET", "POST")]

"""Erasing a customer, with a dry run first, and legal holds."""

from __future__ import annotations

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern
from django.utils import timezone

from ..domain.customers import Customer
from ..domain.values import digest
from ..models import LegalHold
from ..operations.erase import erase, place_hold, release_hold
from ..pages import Request, form_page, posted_id
from .inputs import Lines
from .views import route

_TEMPLATE = "policies/erasure.html"


class ErasureForm(forms.Form):
    customer = forms.CharField(label="Customer’s id", max_length=200, help_text="As their reviews show it.")
    names = Lines(label="Also look for", help_text="Their name, email address or account number: one on each line.")
    mentions = forms.BooleanField(label="Also erase other customers’ threads that name them", required=False)
    reason = forms.CharField(max_length=500, help_text="Kept for good, so give a case number and not a name.")


class HoldForm(forms.Form):
    prefix = "hold"
    customer = forms.CharField(label="Customer to hold", max_length=200)
    reason = forms.CharField(label="Why it is held", max_length=500)


def erasure(request: Request) -> HttpResponse:
    intent, by, now = request.POST.get("intent"), request.user, timezone.now()
    form = ErasureForm(request.POST if intent in ("try", "erase") else None)
    hold_form = HoldForm(request.POST if intent == "hold" else None)
    context = {
        "form": form,
        "hold_form": hold_form,
        "holds": LegalHold.objects.select_related("placed_by"),
        "checkpoint_days": settings.MEREHAVEN_CHECKPOINT_DAYS,
        "receipt_days": settings.MEREHAVEN_RECEIPT_DAYS,
    }

    def save() -> HttpResponse:
        if hold_form.is_bound:
            given = hold_form.cleaned_data
            place_hold(customer=Customer(given["customer"]), reason=given["reason"], by=by, now=now)
        elif not form.is_bound:
            release_hold(hold_id=posted_id(request, "hold"), reason=request.POST.get("message", ""), by=by, now=now)
        else:
            given, tried = form.cleaned_data, digest(form.cleaned_data)
            # Only what has just been tried is erased: a changed form gets another dry run.
            dry_run = intent == "try" or request.POST.get("tried") != tried
            customer = Customer(given["customer"], tuple(given["names"]))
            result = erase(
                customer=customer,
                reason=given["reason"],
                with_mentions=given["mentions"],
                dry_run=dry_run,
                by=by,
                now=now,
            )
            if dry_run:
                return render(request, _TEMPLATE, context | {"result": result, "tried": tried})
            messages.success(request, f"Erased {result.extent}.")
        return redirect(request.path)

    return form_page(request, _TEMPLATE, context, *(each for each in (form, hold_form) if each.is_bound), save=save)


@admin.register(LegalHold)
class ErasureAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    actions = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        return [route("", erasure, "reviews_legalhold_changelist", "GET", "POST")]

"""The sandbox bank's books, so that a visitor can see that money really moved."""

from django import forms
from django.db.models import Sum
from django.http import HttpResponse
from django.shortcuts import render

from reviews.domain.roles import STAFF
from reviews.queries.paging import page_of
from reviews.web.pages import Request, filters, page

from .bank.models import Account, Entry, Movement, Posting


def _kinds() -> list[tuple[str, str]]:
    kinds = Entry.objects.order_by("kind").values_list("kind", flat=True).distinct()
    return [("", "All entries"), *((kind, f"{kind.capitalize()}s") for kind in sorted({*kinds, "refund"}))]


class LedgerFilters(forms.Form):
    kind = forms.ChoiceField(required=False, choices=_kinds)


@page(STAFF)
def ledger(request: Request) -> HttpResponse:
    form = LedgerFilters(request.GET)
    entries = Entry.objects.filter(**filters(form)).prefetch_related("postings__account")
    refunds = Movement.objects.filter(entry__kind="refund")
    context = {
        "form": form,
        "page": page_of(entries, ["at", "id"], cursor=request.GET.get("cursor", ""), descending=True, size=20),
        "accounts": Account.objects.annotate(balance=Sum("postings__amount", default=0)).order_by("customer", "number"),
        "refund_count": refunds.count(),
        "refunded": refunds.aggregate(total=Sum("amount", default=0))["total"],
        "difference": Posting.objects.aggregate(total=Sum("amount", default=0))["total"],
    }
    return render(request, "sandbox/ledger.html", context)

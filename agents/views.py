"""The sandbox bank's pages: its books, so that a visitor can see that money really moved, and its scenarios."""

from django import forms
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import render

from reviews.domain.roles import STAFF
from reviews.domain.snapshots import conversation_in
from reviews.operations.start import earlier_thread, find_agent
from reviews.pages import Request, filters, page
from reviews.queries.access import reviews_for
from reviews.queries.paging import page_of

from .bank.models import Account, Entry, Movement, Payee, Posting, Transfer
from .bank.seed import customer_id
from .demo import demo_service
from .library.passages import passages
from .scenarios import SCENARIOS, opening_of


def _kinds() -> list[tuple[str, str]]:
    kinds = Entry.objects.order_by("kind").values_list("kind", flat=True).distinct()
    return [("", "All entries"), *((kind, f"{kind.capitalize()}s") for kind in sorted({*kinds, "refund", "transfer"}))]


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
        "transfers": Transfer.objects.aggregate(count=Count("pk"), total=Sum("amount", default=0)),
        "difference": Posting.objects.aggregate(total=Sum("amount", default=0))["total"],
    }
    return render(request, "sandbox/ledger.html", context)


@page(STAFF)
def scenarios(request: Request) -> HttpResponse:
    """The customer's side of each seeded conversation, and those of its reviews that the visitor may see."""
    agent, service, rows = find_agent("payments"), demo_service(), []
    for name, scenario in SCENARIOS.items():
        if thread := earlier_thread(agent, opening_of(name), by=service):
            reviews = (
                reviews_for(request.user).filter(pause__thread=thread).defer("frozen", "search").order_by("number")
            )
            rows.append((scenario, conversation_in(thread.values), reviews))
    context = {
        "rows": rows,
        "free": customer_id(1),
        "payees": Payee.objects.filter(customer=customer_id(1)).order_by("name"),
    }
    return render(request, "sandbox/scenarios.html", context)


@page(STAFF)
def library(request: Request) -> HttpResponse:
    return render(request, "sandbox/library.html", {"passages": passages()})

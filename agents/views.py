"""The sandbox bank's pages: its books, which show that money really moved, its scenarios and its library."""

from django import forms
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from reviews.core.paging import page_of
from reviews.domain.roles import STAFF, Role
from reviews.models import Agent
from reviews.threads.start import earlier_thread
from reviews.web.pages import Request, filters, page

from .bank.models import Account, AccountDecision, Entry, Movement, Posting, Transfer
from .demo import demo_service
from .library.passages import every_version
from .scenarios import CASES, opening_of
from .visits import VISITORS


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
    latest_decisions = AccountDecision.objects.order_by("account", "-pk").distinct("account")
    context = {
        "form": form,
        "page": page_of(entries, ["at", "id"], cursor=request.GET.get("cursor", ""), descending=True, size=20),
        "accounts": Account.objects.annotate(balance=Sum("postings__amount", default=0)).order_by("customer", "number"),
        "decisions": latest_decisions.select_related("account"),
        "refund_count": refunds.count(),
        "refunded": refunds.aggregate(total=Sum("amount", default=0))["total"],
        "transfers": Transfer.objects.aggregate(count=Count("pk"), total=Sum("amount", default=0)),
        "difference": Posting.objects.aggregate(total=Sum("amount", default=0))["total"],
    }
    return render(request, "sandbox/ledger.html", context)


@page(STAFF)
def scenarios(request: Request) -> HttpResponse:
    """Each demo case, with the thread that the demo played for it, if the visitor may follow that."""
    agents = Agent.objects.in_bulk(field_name="name")
    service = demo_service()
    rows = []
    for case in CASES.values():
        seeded = earlier_thread(agents[case.agent], opening_of(case), by=service) if case.agent in agents else None
        is_visible = seeded and (request.user.role == Role.AUDITOR or seeded.team_id in request.user.team_ids)
        rows.append({"agent": agents.get(case.agent), "case": case, "thread": seeded if is_visible else None})
    context = {"rows": [row for row in rows if row["agent"]], "may_write": request.user.role in VISITORS}
    return render(request, "sandbox/scenarios.html", context)


@page(STAFF)
def library(request: Request) -> HttpResponse:
    today = timezone.localdate()
    rows = [
        {"of": (each.document, each.version), "passage": each, "warning": each.warning(today)}
        for each in every_version()
    ]
    return render(request, "sandbox/library.html", {"rows": rows})

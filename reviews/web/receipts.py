"""The auditor's view of the log."""

from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from ..domain.roles import AUDITORS
from ..ledger.format import receipt_hash
from ..models import ReceiptKind
from ..models.fields import choices
from ..queries.access import one, receipts_for
from ..queries.paging import page_of
from .pages import Request, filters, page
from .queue import agent_choices


class ReceiptFilters(forms.Form):
    kind = forms.ChoiceField(required=False, choices=[("", "Any kind"), *choices(ReceiptKind)])
    agent = forms.ChoiceField(required=False, choices=agent_choices)
    thread = forms.UUIDField(required=False, widget=forms.HiddenInput)


@page(AUDITORS)
def receipts(request: Request) -> HttpResponse:
    form = ReceiptFilters(request.GET)
    wanted = {{"agent": "agent__name"}.get(name, name): value for name, value in filters(form).items()}
    rows = (
        receipts_for(request.user).filter(**wanted).select_related("review").defer("review__frozen", "review__search")
    )
    found = page_of(rows, ["sequence"], cursor=request.GET.get("cursor", ""), descending=True)
    return render(request, "receipts/list.html", {"form": form, "is_filtered": bool(wanted), "page": found})


@page(AUDITORS)
def receipt(request: Request, receipt_id: UUID) -> HttpResponse:
    found = one(receipts_for(request.user), receipt_id)
    body = bytes(found.body)
    details = {
        key: item
        for key, item in (found.content or {}).items()
        if key not in ("summary", "shown") and item not in ("", None)
    }
    context = {"receipt": found, "details": details, "body": body.decode(), "hash": receipt_hash(body).hex()}
    return render(request, "receipts/receipt.html", context)

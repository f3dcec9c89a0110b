"""The auditor's view of the log: the search, a case, a receipt, and the state of the log itself."""

import secrets
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from ...core.access import get_visible, receipts_for, reviews_and_probes_for
from ...core.paging import capped_count, page_of
from ...domain.errors import Invalid, Refusal
from ...domain.roles import AUDITORS
from ...models import Receipt, Review, SelfCheck, TreeHead, Unsealed
from ...policy.queries.policies import numbered_lines
from ...web.pages import Request, page
from ..forms import SearchForm
from ..log.notes import Head, to_base64
from ..log.tree import keyring, latest_head
from ..queries.receipts import ORDER, found_by, population
from ..stories import entries_of, story_of

_SAMPLING = ("sample", "seed", "upto")


def _trusted_head() -> Head | None:
    """The latest head, or None if it is damaged: the pages must still open then, but vouch for nothing."""
    with suppress(Refusal):
        return latest_head(keyring())
    return None


@page(AUDITORS)
def receipts(request: Request) -> HttpResponse:
    form = SearchForm(request.GET)
    if form.is_valid() and (search := form.search()).sample and not (search.seed and search.upto is not None):
        return _pin_sample(request)
    given = [(name, request.GET[name]) for name in form.fields if request.GET.get(name)]
    context: dict[str, Any] = {
        "form": form,
        "given": given,
        "filters": [(name, value) for name, value in given if name not in _SAMPLING],
        "check": SelfCheck.objects.first(),
    }
    try:
        if form.is_valid():
            rows = found_by(search, request.user).select_related("review", "erased")
            rows = rows.defer("review__frozen", "review__search")
            context["page"] = page_of(rows, ORDER, cursor=request.GET.get("cursor", ""), descending=True)
            context["search"] = search
            if search.sample:
                size = population(search, request.user).count()
                context["drawn"] = f"{min(search.sample, size):,} of {size:,}"
    except Invalid as refusal:
        form.refuse(refusal)
    return render(request, "audit/list.html", context, status=400 if form.errors else 200)


def _pin_sample(request: Request) -> HttpResponse:
    """Redirect to an address that holds all that the sample depends on, so that it can be drawn again."""
    query = request.GET.copy()
    head = _trusted_head()
    query["seed"] = query.get("seed", "").strip() or secrets.token_hex(4)
    query["upto"] = query.get("upto", "").strip() or str(head.size if head else 0)
    return redirect(f"{reverse('receipts')}?{query.urlencode()}")


@page(AUDITORS)
def receipt(request: Request, receipt_id: UUID) -> HttpResponse:
    found = get_visible(receipts_for(request.user), receipt_id)
    head = _trusted_head()
    (entry,) = entries_of(Receipt.objects.filter(pk=found.pk), head)
    context = {
        "entry": entry,
        "receipt": entry.receipt,
        "head": head,
        "body": bytes(found.body).decode(errors="replace"),
        "proof": "\n".join(map(to_base64, entry.proof)),
    }
    return render(request, "audit/receipt.html", context)


@page(AUDITORS)
def case(request: Request, review_id: UUID) -> HttpResponse:
    rows = reviews_and_probes_for(request.user).select_related("agent", "pause", "policy", "replaces")
    review = get_visible(rows.defer("pause__payload"), review_id)
    head = _trusted_head()
    others = Review.objects.filter(pause__thread=review.pause.thread_id) if review.pause else Review.objects.none()
    context = {
        "story": story_of(review, receipts_for(request.user), head),
        "head": head,
        "policy": numbered_lines(review.policy),
        "others": others.exclude(pk=review.pk).only("number", "title", "status").order_by("number")[:100],
    }
    return render(request, "audit/case.html", context)


@page(AUDITORS)
def log(request: Request) -> HttpResponse:
    context: dict[str, Any] = {
        "stored": TreeHead.objects.order_by("size").last(),
        "waiting": capped_count(Unsealed.objects.all()),
        "check": SelfCheck.objects.first(),
    }
    try:
        keys = keyring()
        context["keys"] = keys.public
        context["head"] = latest_head(keys)
    except Refusal as refusal:
        context["problem"] = refusal
    return render(request, "audit/log.html", context)

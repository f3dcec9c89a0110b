"""What a held review's page asks for in the background: saving the draft, and how the claim stands."""

from contextlib import suppress
from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone

from ...domain.errors import Conflict
from ...domain.roles import DECIDERS
from ...web.pages import Request, page, posted_id
from .. import claim
from ..draft_fields import decision_in, version_in
from ..forms.decision import DecisionForm, posted_fields
from ..forms.stale_draft import is_stale
from ..queries.cases import Case, case_of


def seconds_left(case: Case) -> int:
    return int((case.claim.expires_at - timezone.now()).total_seconds()) if case.claim and case.is_mine else 0


@page(DECIDERS, "POST")
def draft(request: Request, review_id: UUID) -> HttpResponse:
    now = timezone.now()
    fields = posted_fields(request.POST)
    if not claim.save_draft(review_id=review_id, fields=fields, by=request.user, now=now):
        return HttpResponse(status=409)
    review = case_of(review_id, request.user, now).review
    if not decision_in(fields) or is_stale(review, fields):  # There is no edit to preview.
        return HttpResponse(status=204)
    return render(request, "queue/review/decision.html#preview", {"form": DecisionForm(review, fields)})


@page(DECIDERS, "GET", "POST")
def pulse(request: Request, review_id: UUID) -> HttpResponse:
    """How the claim stands. Only a POST, which the page sends when its reader does something, renews it."""
    if request.method == "POST":
        with suppress(Conflict):  # The reply says how things stand instead.
            claim.renew(review_id=review_id, token=posted_id(request, "claim"), by=request.user, now=timezone.now())
    case = case_of(review_id, request.user, timezone.now())
    is_changed = version_in(dict(request.GET.lists())) < case.review.round
    context = {"case": case, "review": case.review, "is_changed": is_changed}
    lost = "" if case.is_mine and not is_changed else render_to_string("queue/review/lost.html", context)
    return JsonResponse({"seconds_left": seconds_left(case), "lost": lost})

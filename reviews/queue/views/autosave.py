"""What a held review's page asks for in the background: saving its drafts, and how its claims stand."""

from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone

from ...core.access import get_visible, reviews_for
from ...domain.errors import Conflict
from ...domain.roles import DECIDERS
from ...oversight import hooks
from ...web.pages import Request, page, posted_id
from .. import claim
from ..draft_fields import decision_in, version_in
from ..forms.calls import PostedCall, posted_calls, prefix_of
from ..forms.decision import DecisionForm
from ..forms.stale_draft import is_stale
from ..queries.cases import Case, case_of
from ..queries.turns import turn_of


@dataclass(frozen=True)
class Posted:
    calls: list[PostedCall]
    """The page's own call comes first."""
    beside: int
    is_saved: bool
    is_probe: bool
    """A blind review's own call holds only a copy of it, which does not say."""

    @property
    def own(self) -> PostedCall:
        return self.calls[0]


def seconds_left(case: Case) -> int:
    return int((case.claim.expires_at - timezone.now()).total_seconds()) if case.claim and case.is_mine else 0


def save_posted(request: Request, review_id: UUID) -> Posted:
    """Read a review's form into its calls, and save the draft of each."""
    by = request.user
    own = get_visible(reviews_for(by).select_related("pause", "agent").defer("pause__payload"), review_id)
    turn = turn_of(own)
    others = list(turn.others.filter(pk__in=reviews_for(by).values("pk")))
    calls = posted_calls(request.POST, hooks.blind_copy(own, by) or own, others)
    saved = [
        claim.save_draft(review_id=call.review.pk, fields=call.fields, by=by, now=timezone.now()) for call in calls
    ]
    return Posted(calls, beside=turn.beside, is_saved=all(saved), is_probe=own.is_probe)


@page(DECIDERS, "POST")
def draft(request: Request, review_id: UUID) -> HttpResponse:
    posted = save_posted(request, review_id)
    if not posted.is_saved:
        return HttpResponse(status=409)
    previews = [
        (prefix_of(call.review, posted.own.review), DecisionForm(call.review, call.fields, beside=posted.beside))
        for call in posted.calls
        if decision_in(call.fields) and not is_stale(call.review, call.fields)
    ]
    if not previews:
        return HttpResponse(status=204)
    return render(request, "queue/review/previews.html", {"previews": previews})


@page(DECIDERS, "GET", "POST")
def pulse(request: Request, review_id: UUID) -> HttpResponse:
    """How the claim stands. Only a POST, which the page sends when its reader does something, renews it."""
    by = request.user
    if request.method == "POST":
        with suppress(Conflict):  # The reply says how things stand instead.
            claim.renew(review_id=review_id, token=posted_id(request, "claim"), by=by, now=timezone.now())
    case = case_of(review_id, by, timezone.now())
    is_changed = version_in(dict(request.GET.lists())) < case.review.round
    context = {"case": case, "review": case.review, "is_changed": is_changed}
    lost = "" if case.is_mine and not is_changed else render_to_string("queue/review/lost.html", context)
    return JsonResponse({"seconds_left": seconds_left(case), "lost": lost, "claims": {} if lost else _claims(case)})


def _claims(case: Case) -> dict[str, UUID]:
    """The tokens of the viewer's claims, by their inputs' names. They may have claimed again in another tab."""
    assert case.claim is not None
    others = case.claim.person.claims.filter(ended_at=None, review__in=turn_of(case.review).others.values("pk"))
    return {f"{prefix_of(each.review, case.review)}claim": each.token for each in (case.claim, *others)}

"""The queue, and the list of one's own decisions."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...core.access import claim_next_only_teams
from ...core.paging import capped_count, page_of
from ...domain.errors import Invalid
from ...domain.roles import DECIDERS, STAFF, Role
from ...models import ReviewStatus
from ...oversight.queries.second_looks import waiting_for
from ...routing.daily_caps import allowances, spent
from ...routing.eligibility import Limits, limits_of
from ...web.pages import Request, filters, page, wants_part
from .. import saved as saving
from ..claim import continue_or_claim_next
from ..forms.filters import DecisionFilterForm, QueueFilterForm
from ..queries import queue as reads
from ..queries.listing import blind_claims, queue_page
from ..queries.progress import amounts_before_edits, decisions_by, progress_of
from .filtering import kept_filter, query_keeping, queue_address, to_queue, to_review


def listed_reviews(request: Request, form: QueueFilterForm, limits: Limits) -> dict[str, Any]:
    wanted = form.wanted()
    given = form.given()
    me = request.user
    now = timezone.now()
    cursor = request.GET.get("cursor", "")
    return {
        "form": form,
        "is_filtered": bool(given),
        "given": given,
        "kept_filter": urlencode(given),
        "keep": query_keeping(given),
        "is_over": wanted.status != ReviewStatus.OPEN,
        "page": queue_page(me, wanted, limits, cursor=cursor, now=now),
        # A filter that kept or dropped a blind review would say something of its proposal.
        "blind_claims": [] if given or cursor else blind_claims(me, now),
    }


@page(STAFF)
def queue(request: Request) -> HttpResponse:
    me = request.user
    now = timezone.now()
    strict = claim_next_only_teams(request.user)
    limits = limits_of(me)
    context = listed_reviews(request, QueueFilterForm(request), limits)
    saved = [(view, queue_address(view.filters)) for view in me.saved_views.all()]
    context |= {
        "views": saved,
        "current_view": next((view for view, _ in saved if view.filters == context["given"]), None),
        "figures": reads.figures(me, limits, now),
        "allowances": allowances(me, now),
        "second_looks": capped_count(waiting_for(me)),
        "strict_teams": [team for team in me.own_teams if team.pk in strict],
        "has_probes": me.role == Role.REVIEWER and any(team.probe_percent for team in me.own_teams),
    }
    return render(request, "queue/queue.html#refresh" if wants_part(request) else "queue/queue.html", context)


@page(DECIDERS, "POST")
def claim_next(request: Request) -> HttpResponse:
    return to_next_review(request)


def to_next_review(request: Request) -> HttpResponse:
    form = kept_filter(request)
    held = continue_or_claim_next(wanted=form.wanted(), by=request.user, now=timezone.now())
    if held:
        return to_review(request, held.review_id)
    full = [allowance.refusal for allowance in spent(request.user, timezone.now())]
    where = " with these filters" if form.given() else ""
    messages.info(request, " ".join(full) or f"There is nothing more for you to claim{where} just now.")
    return to_queue(request)


@page(STAFF, "POST")
def save_view(request: Request) -> HttpResponse:
    try:
        view = saving.save_view(
            name=request.POST.get("name", ""), filters=kept_filter(request).given(), by=request.user
        )
        messages.success(request, f"Saved the view “{view.name}”.")
    except Invalid as refusal:
        messages.warning(request, str(refusal))
    return to_queue(request)


@page(STAFF, "POST")
def delete_view(request: Request, view_id: int) -> HttpResponse:
    saving.delete_view(view_id=view_id, by=request.user)
    messages.success(request, "Deleted the view.")
    return redirect("queue")


@page(DECIDERS)
def decisions(request: Request) -> HttpResponse:
    form = DecisionFilterForm(request.GET)
    wanted = filters(form)
    if "agent" in wanted:
        wanted["review__agent__name"] = wanted.pop("agent")
    rows = decisions_by(request.user).filter(**wanted)
    found = page_of(rows, ["decided_at", "id"], cursor=request.GET.get("cursor", ""), descending=True)
    proposed = amounts_before_edits(decision.review for decision in found.rows)
    entries = []
    for decision in found.rows:
        review = decision.review
        progress = progress_of(decision, review.pause, list(review.receipts.all())) if review.pause else None
        entries.append((decision, progress, proposed.get(review.pk)))
    context = {
        "form": form,
        "is_filtered": bool(wanted),
        "page": found,
        "entries": entries,
        "edited": proposed.keys(),
        "is_settled": all(progress is None or progress.settled for _, progress, _ in entries),
    }
    return render(request, "queue/decisions.html#list" if wants_part(request) else "queue/decisions.html", context)

"""The queue, and the list of one's own decisions."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...core.access import claim_next_only_teams
from ...core.paging import capped_count, page_of
from ...domain.roles import DECIDERS, STAFF, Role
from ...models import ReviewStatus
from ...oversight.queries.second_looks import waiting_for
from ...routing.daily_caps import allowances, spent
from ...routing.eligibility import Limits, limits_of
from ...web.pages import Request, filters, page, wants_part
from ..claim import continue_or_claim_next
from ..forms.filters import DecisionFilterForm, QueueFilterForm
from ..queries import queue as reads
from ..queries.listing import blind_claims, queue_page
from ..queries.progress import amounts_before_edits, decisions_by, progress_of


def listed_reviews(request: Request, form: QueueFilterForm, limits: Limits) -> dict[str, Any]:
    wanted = filters(form)
    is_filtered = bool(wanted)
    if wanted.get("status") == "escalated":
        wanted |= {"status": ReviewStatus.OPEN, "escalated": True}
    me = request.user
    now = timezone.now()
    cursor = request.GET.get("cursor", "")
    return {
        "form": form,
        "is_filtered": is_filtered,
        "is_over": wanted.get("status", ReviewStatus.OPEN) != ReviewStatus.OPEN,
        "page": queue_page(me, reads.QueueFilter(**wanted), limits, cursor=cursor, now=now),
        # A filter that kept or dropped a blind review would say something of its proposal.
        "blind_claims": [] if is_filtered or cursor else blind_claims(me, now),
    }


@page(STAFF)
def queue(request: Request) -> HttpResponse:
    me = request.user
    now = timezone.now()
    strict = claim_next_only_teams(request.user)
    limits = limits_of(me)
    context = listed_reviews(request, QueueFilterForm(request), limits) | {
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
    held = continue_or_claim_next(by=request.user, now=timezone.now())
    if held:
        return redirect("review", held.review_id)
    full = [allowance.refusal for allowance in spent(request.user, timezone.now())]
    messages.info(request, " ".join(full) or "There is nothing more for you to claim just now.")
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

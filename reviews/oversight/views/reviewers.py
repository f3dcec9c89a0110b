"""Each reviewer's load and probe scores, and what a manager can do about them."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from ...core.paging import page_of
from ...domain.errors import Conflict, Invalid
from ...domain.roles import AUDITORS, DECIDERS, MANAGERS, Role
from ...quality.queries.counting import QUICK_SECONDS
from ...quality.recount import recount_if_quick
from ...queue.manage_work import lift_cap
from ...queue.views.managing import refused
from ...web.pages import Request, page
from ..end_probes import clear_flag
from ..queries import vigilance

_PAGE_SIZE = 20
_PROBES_LISTED = 20


@page(DECIDERS | AUDITORS)
def reviewers(request: Request) -> HttpResponse:
    me = request.user
    now = timezone.now()
    recount_if_quick(now=now)
    people = vigilance.people_for(me).prefetch_related("teams")
    found = page_of(people, ["username"], cursor=request.GET.get("cursor", ""), size=_PAGE_SIZE)
    own = me.probes.exclude(score="").select_related("review__agent").defer("review__frozen", "review__search")
    context = {
        "page": found,
        "vigilance": vigilance.vigilance_of(found.rows, me, now),
        "own_probes": own.order_by("-served_at")[:_PROBES_LISTED] if me.role == Role.REVIEWER else None,
        "days": vigilance.PERIOD.days,
        "quick_seconds": QUICK_SECONDS,
        "long_streak": vigilance.LONG_STREAK,
    }
    return render(request, "oversight/reviewers.html", context)


@page(MANAGERS, "POST")
def act(request: Request, person_id: UUID) -> HttpResponse:
    intent = request.POST.get("intent")
    message = request.POST.get("message", "")
    by = request.user
    now = timezone.now()
    try:
        if intent == "lift":
            person = lift_cap(person_id=person_id, message=message, by=by, now=now)
            messages.success(request, f"{person} has no cap for the rest of today.")
        elif intent == "clear":
            person = clear_flag(person_id=person_id, message=message, by=by, now=now)
            messages.success(request, f"{person} is no longer flagged. Their probes count afresh from now.")
        else:
            raise Invalid("Choose what to do.")
    except (Invalid, Conflict) as refusal:
        return refused(request, refusal, back_to=reverse("reviewers"))
    return redirect("reviewers")

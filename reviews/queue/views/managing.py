"""What a manager's forms share, in the console and on a review."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from ...domain.errors import Invalid, Refusal
from ...domain.urgency import Priority
from ...domain.words import counted
from ...models import Person, Review, Team
from ...web.pages import Request, posted_id
from ...web.statuses import status_of
from .. import assign, manage_work


def manage(request: Request, ids: list[UUID], *, prefix: str = "") -> str:
    """Carry out the form in `queue/console/acts.html`, and say what was done. `prefix` starts its fields' names."""
    given = request.POST
    by = request.user
    now = timezone.now()
    message = given.get(f"{prefix}message", "")
    if given.get("intent") == "take_back":
        return f"Took back {_these(manage_work.take_back_claims(review_ids=ids, message=message, by=by, now=now))}."
    if given.get("intent") == "priority":
        priority = Priority.__members__.get(given.get(f"{prefix}priority", "").upper())
        if priority is None:
            raise Invalid.at("priority", "Choose a priority.")
        changed = manage_work.prioritise(review_ids=ids, priority=priority, message=message, by=by, now=now)
        return f"Set {_these(changed)} to {priority.name.lower()} priority."
    chosen = posted_id(request, f"{prefix}to")
    to = Team.objects.filter(pk=chosen).first() or Person.objects.filter(pk=chosen).first()
    if to is None:
        raise Invalid.at("person", "Choose a person or a team.")
    return f"Gave {_these(assign.reassign_all(review_ids=ids, to=to, message=message, by=by, now=now))} to {to}."


def _these(reviews: list[Review]) -> str:
    return str(reviews[0]) if len(reviews) == 1 else counted(len(reviews), "review")


def refused(request: Request, refusal: Refusal, *, back_to: str) -> HttpResponse:
    """Show a small form that was refused on a page of its own, with its reason as it was typed."""
    shown = ("csrfmiddlewaretoken", "message")
    context = {
        "refusal": str(refusal),
        "hidden": [(name, text) for name, text in request.POST.items() if name not in shown],
        "back_to": back_to,
    }
    return render(request, "queue/console/refused.html", context, status=status_of(refusal))

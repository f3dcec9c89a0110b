"""Rating proposals, one after another. Nothing here shows a score, or leads to the review's history."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from ...dialects.middleware import TOOL_NEEDS_APPROVAL
from ...web.pages import Request, form_page, page, posted, posted_id
from ..agreement import FEWEST_RATINGS
from ..forms import RatingForm
from ..queries.judges import current_judge
from ..queries.ratings import RATERS, drawn_for, ratings_for
from ..queries.trust import ratings_that_count
from ..rate import draw_proposal, rate


@page(RATERS, "POST")
def draw(request: Request, agent_id: UUID) -> HttpResponse:
    return _to_next(request, agent_id)


def _to_next(request: Request, agent_id: UUID) -> HttpResponse:
    if draw_proposal(agent_id=agent_id, by=request.user, now=timezone.now()):
        return redirect("judge-rating", agent_id)
    messages.info(request, "There is nothing more for you to rate. Proposals come here once scored and decided.")
    return redirect("judge", agent_id)


@page(RATERS, "GET", "POST")
def rating(request: Request, agent_id: UUID) -> HttpResponse:
    now = timezone.now()
    judge = current_judge(agent_id, request.user)
    drawn = drawn_for(judge, request.user, now=now)
    if request.method == "POST" and (drawn is None or drawn.pk != posted_id(request, "rating")):
        is_repeated = ratings_for(request.user).filter(pk=posted_id(request, "rating")).exclude(rated_at=None).exists()
        why = "You had already rated it." if is_repeated else "It can no longer count."
        messages.warning(request, f"That rating was not recorded. {why}")
        return _to_next(request, agent_id)
    if drawn is None:
        return redirect(judge)
    form = RatingForm(posted(request), judge)

    def save() -> HttpResponse:
        rate(rating_id=drawn.pk, ratings=form.ratings, by=request.user, now=now)
        messages.success(request, "Your rating is recorded.")
        return redirect(judge) if request.POST.get("intent") == "stop" else _to_next(request, agent_id)

    review = drawn.score.review
    context = {
        "judge": judge,
        "drawn": drawn,
        "review": review,
        "snapshot": review.snapshot,
        "proposal": review.snapshot.proposal,
        "why": "" if review.snapshot.proposal.why == TOOL_NEEDS_APPROVAL else review.snapshot.proposal.why,
        "form": form,
        "count": ratings_that_count(judge, now=now).count(),
        "fewest": FEWEST_RATINGS,
    }
    return form_page(request, "judge/rating.html", context, form, save=save)

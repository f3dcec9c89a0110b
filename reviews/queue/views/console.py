"""The manager's console."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from ...core.access import colleagues_of
from ...core.paging import page_of
from ...core.rates import Rate
from ...core.responsibility import answers_for
from ...domain.errors import Conflict, Invalid, NotVisible
from ...domain.roles import DECIDERS, MANAGERS
from ...models import QUEUE_ORDER, Team
from ...quality.recount import recount_if_quick
from ...routing.eligibility import limits_of
from ...threads.queries.backlog import busy_backlogs
from ...web import charts
from ...web.pages import Request, as_id, back, page
from ...web.statuses import status_of
from .. import manage_work
from ..forms.filters import QueueFilterForm
from ..queries import console as reads
from .managing import manage
from .queue import listed_reviews


@page(MANAGERS)
def overview(request: Request) -> HttpResponse:
    now = timezone.now()
    me = request.user
    recount_if_quick(now=now)
    met = reads.deadlines_met(me, now)
    # Today's total includes what is overdue, so a smaller one saves the second count.
    has_more_overdue = met[max(met)].total >= reads.MOST_OVERDUE and reads.count_overdue(me, now) > reads.MOST_OVERDUE
    stranded = reads.stranded(me, now)
    busiest = sorted(reads.loads(me, now), key=lambda load: -load.decided - load.in_hand)[:6]
    context = {
        "page": page_of(reads.escalations(me), QUEUE_ORDER, cursor=request.GET.get("cursor", ""), size=20),
        "stranded": stranded,
        "holds": reads.on_hold(me),
        "backlogs": [backlog for backlog in busy_backlogs(now) if answers_for(me, backlog.agent)],
        "ages": charts.bars(reads.backlog_by_age(me, now)),
        "most_of_an_age": reads.MOST_OF_AN_AGE,
        "days": charts.columns(met),
        "most_in_a_day": max(rate.total for rate in met.values()),
        "met": Rate(sum(rate.count for rate in met.values()), sum(rate.total for rate in met.values())),
        "has_more_overdue": has_more_overdue,
        "most_overdue": reads.MOST_OVERDUE,
        "loads": charts.bars({load.person.username: load.decided + load.in_hand for load in busiest}),
    }
    return render(request, "queue/console/overview.html", context)


@page(MANAGERS, "GET", "POST")
def work(request: Request) -> HttpResponse:
    """List the backlog, and act on the chosen reviews. A refusal shows the list again, with them still chosen."""
    chosen = request.POST.getlist("review")
    refusal = ""
    status = 200
    if request.method == "POST":
        try:
            messages.success(request, manage(request, [as_id(text) for text in chosen]))
            return back(request, request.get_full_path())
        except (Invalid, Conflict, NotVisible) as error:
            refusal = str(error)
            status = status_of(error)
    form = QueueFilterForm(request, only_open=True)
    context = listed_reviews(request, form, limits_of(request.user)) | {
        "chosen": chosen,
        "refusal": refusal,
        "colleagues": colleagues_of(request.user).filter(is_away=False),
        "teams": Team.objects.all(),
    }
    return render(request, "queue/console/work.html", context, status=status)


@page(MANAGERS)
def people(request: Request) -> HttpResponse:
    recount_if_quick(now=timezone.now())
    context = {"loads": reads.loads(request.user, timezone.now())}
    return render(request, "queue/console/people.html", context)


@page(DECIDERS, "POST")
def away(request: Request, person_id: UUID) -> HttpResponse:
    is_away = request.POST.get("away") == "yes"
    person = manage_work.set_away(person_id=person_id, is_away=is_away, by=request.user, now=timezone.now())
    text = f"{person} is away, and their work is back in the queue." if is_away else f"{person} is back."
    messages.success(request, text)
    return back(request, "queue")

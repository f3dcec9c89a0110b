"""The staffing pages that show figures. Each gives one of its tables as CSV if the address has `csv`."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...domain.errors import Conflict
from ...domain.roles import MANAGERS
from ...queue.queries.console import AGES
from ...web import charts
from ...web.pages import Request, filters, page
from .. import people_needed, weekly_summary
from ..forms import HoursFilter, SummaryFilter, TeamFilter
from ..queries import figures as reads
from ..queries.counting import RowKey
from ..queries.figures import WEEKDAYS, Grouping
from . import sheets
from .summary_rows import under_their_teams
from .week_grid import CLOCK_HOURS, by_hour, by_weekday, grid_of

_SHORT_WEEKDAYS = [name[:3] for name in WEEKDAYS]


@page(MANAGERS)
def summary(request: Request) -> HttpResponse:
    me = request.user
    form = SummaryFilter(request.GET.dict())
    wanted = filters(form)
    by = wanted["by"]
    totals = list(reads.totals_for(me, days=wanted["days"], by=by))
    if "csv" in request.GET:
        return sheets.download(request, {"waits": sheets.waits(totals, by), "backlog": sheets.backlog(totals, by)})
    if by is Grouping.TEAM:
        rows = under_their_teams(totals, [])
    else:
        rows = under_their_teams(list(reads.totals_for(me, days=wanted["days"], by=Grouping.TEAM)), totals)
    context = {
        "form": form,
        "heading": "Team" if by is Grouping.TEAM else f"Team and {by}",
        "rows": rows,
        "waiting": [row for row in rows if any(row.total.ages)],
        "ages": AGES,
        "wants_summary": weekly_summary.wants_summary(me),
        "why_no_email": weekly_summary.why_no_email(me),
    }
    return _render(request, "staffing/summary.html", context)


@page(MANAGERS)
def hours(request: Request) -> HttpResponse:
    me = request.user
    if not me.own_teams:
        return _render(request, "staffing/figures.html", {})
    form = HoursFilter(request.GET.dict(), me)
    wanted = filters(form)
    only = wanted.get("only", RowKey())
    week = reads.hours_for(me, wanted["team"], only, days=wanted["days"], now=timezone.now())
    if "csv" in request.GET:
        return sheets.download(request, {"hours": sheets.hours(week, wanted["team"])})
    most = max(week.arrivals + week.decisions)
    context = {
        "form": form,
        "team": wanted["team"],
        "is_one_person": only.person_id is not None,
        "is_empty": most == 0,
        "hour_chart": charts.pairs(CLOCK_HOURS, by_hour(week.arrivals), by_hour(week.decisions)),
        "weekday_chart": charts.pairs(_SHORT_WEEKDAYS, by_weekday(week.arrivals), by_weekday(week.decisions)),
        "arrivals": grid_of(week.arrivals, most=most),
        "decisions": grid_of(week.decisions, most=most),
    }
    return _render(request, "staffing/hours.html", context)


@page(MANAGERS)
def need(request: Request) -> HttpResponse:
    me = request.user
    if not me.own_teams:
        return _render(request, "staffing/figures.html", {})
    form = TeamFilter(request.GET.dict(), me)
    wanted = filters(form)
    plan = reads.plan_for(me, wanted["team"], days=wanted["days"], now=timezone.now())
    if "csv" in request.GET:
        return sheets.download(request, {"people-needed": sheets.need(plan, wanted["team"])})
    context = {
        "form": form,
        "team": wanted["team"],
        "plan": plan,
        "target": people_needed.TARGET_PERCENT,
        "busiest": people_needed.BUSIEST_PERCENT,
    }
    if plan:
        context["grid"] = grid_of([each.people if each else None for each in plan.needs], most=plan.most_people)
    return _render(request, "staffing/need.html", context)


def _render(request: Request, template: str, context: dict[str, Any]) -> HttpResponse:
    shared = {"counted_at": reads.counted_at(request.user), "weekdays": WEEKDAYS}
    return render(request, template, context | shared)


@page(MANAGERS, "POST")
def set_summary(request: Request) -> HttpResponse:
    is_wanted = request.POST.get("wanted") == "yes"
    try:
        weekly_summary.set_weekly_summary(is_wanted=is_wanted, by=request.user, now=timezone.now())
    except Conflict as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, "You will get a summary each Monday." if is_wanted else "The summary has stopped.")
    return redirect("staffing")

"""The quality dashboard."""

from collections.abc import Callable, Iterator
from datetime import date
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse, QueryDict, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ..audit.export import export_overrides
from ..core.days import last_days, midnight_of
from ..core.lookups import find_agent
from ..domain.roles import AUDITORS, MANAGERS, OVERSEERS, STAFF
from ..domain.words import label
from ..models import Agent, DayFigures, Person, Policy
from ..web import charts
from ..web.choices import agent_choices
from ..web.pages import Request, filters, page
from ..web.tags import seconds
from .queries import figures as reads
from .queries.figures import Measures
from .queries.trends import formalities, override_shifts
from .recount import recount_if_quick

_PERIODS = [("", "Last 28 days"), ("7", "Last 7 days"), ("90", "Last 90 days")]
_GROUPINGS = {"agent": "Agent", "route": "Route version", "rule": "Rule", "reviewer": "Reviewer"}


class QualityFilters(forms.Form):
    days = forms.TypedChoiceField(label="Period", required=False, choices=_PERIODS, coerce=int)
    agent = forms.ChoiceField(required=False, choices=agent_choices)
    route = forms.CharField(required=False, max_length=200, strip=False, widget=forms.HiddenInput)
    rule = forms.RegexField(r"^[0-9]{1,6}\.[0-9]{1,3}$", required=False, widget=forms.HiddenInput)
    person = forms.UUIDField(required=False, widget=forms.HiddenInput)
    by = forms.ChoiceField(required=False, choices=_GROUPINGS, widget=forms.HiddenInput)

    def clean_rule(self) -> tuple[int, ...] | None:
        return tuple(map(int, self.cleaned_data["rule"].split("."))) if self.cleaned_data["rule"] else None


@page(STAFF)
def dashboard(request: Request) -> HttpResponse:
    if "was" in request.GET:
        return redirect(f"{request.path}?{_without_stale_filters(request.GET.copy()).urlencode()}")
    me = request.user
    now = timezone.now()
    form = QualityFilters(request.GET)
    wanted = filters(form)
    oversees = me.role in OVERSEERS
    by = wanted.pop("by", "agent")
    scope = reads.Scope(**wanted)
    recount_if_quick(now=now)
    rows = reads.figures_in(scope, me, now)
    shifts = override_shifts(me, now) if oversees else {}
    objections = reads.objections(rows)
    objections["edited"] = {label(name): count for name, count in objections["edited"].items()}
    context = {
        "form": form,
        "scope": scope,
        "narrowed": _narrowed(scope, rows),
        "oversees": oversees,
        "total": reads.measured(rows),
        "charts": _charts(reads.daily(rows, scope, now), oversees=oversees),
        "objections": {name: charts.bars(counts) for name, counts in objections.items()},
        "agreement": reads.agreement(rows),
        "groupings": _GROUPINGS if oversees else {},
        "by": by,
        "heading": _GROUPINGS[by],
        "rows": _table(reads.figures_in(scope, me, now, by_person=by == "reviewer"), by, request.GET.dict()),
        "shifts": [(agent, shifts[agent.pk]) for agent in Agent.objects.filter(pk__in=shifts)],
        "formalities": formalities(me, now) if oversees else [],
    }
    return render(request, "quality/dashboard.html", context)


def _without_stale_filters(given: QueryDict) -> QueryDict:
    """Drop the rule and route filters if the agent has changed, since they belong to one agent."""
    if given.pop("was") != [given.get("agent", "")]:
        for name in ("rule", "route"):
            given.pop(name, None)
    return given


def _narrowed(scope: reads.Scope, rows: QuerySet[DayFigures]) -> dict[str, str]:
    """The filters that have no control of their own, by their name in the address."""
    person = Person.objects.filter(pk=scope.person, pk__in=rows.values("person")).first() if scope.person else None
    texts = {
        "route": scope.route,
        "rule": _rule_name(*scope.rule) if scope.rule else "",
        "person": str(person or "One reviewer") if scope.person else "",
    }
    return {name: text for name, text in texts.items() if text}


def _rule_name(version: int, number: int | None) -> str:
    return f"Rule {number} of version {version}" if number else f"What no rule of version {version} covers"


def _charts(days: dict[date, Measures], *, oversees: bool) -> list[tuple[str, charts.Series]]:
    def chart(value: Callable[[Measures], float | None], write: Callable[[float], str], most: float = 0) -> Any:
        return charts.series(
            {day: value(each) if each.volume or each.judged else None for day, each in days.items()}, write, most=most
        )

    whole = "{:,.0f}".format
    percent = "{:.0%}".format
    found = [("Reviews decided", chart(lambda each: each.volume, whole))]
    if oversees:
        found.append(("Decided by rules", chart(lambda each: each.automation.share, percent, 1)))
    return [
        *found,
        ("Edited or rejected", chart(lambda each: each.overrides.share if each.judged else None, percent, 1)),
        ("Time to decide, median", chart(lambda each: each.median_seconds, seconds)),
        ("Unknown outcomes", chart(lambda each: each.unknown, whole)),
    ]


def _groups(rows: QuerySet[DayFigures], by: str) -> Iterator[tuple[str, str, Measures, dict[str, object]]]:
    """The table's groups, each with its name, a note, its measures and the filters that narrow the page to it."""
    agent = ("agent__name", "agent__title")
    if by == "reviewer":
        for (person_id, name), each in reads.measured_by(rows, "person", "person__username"):
            yield name, "", each, {"person": person_id}
    elif by == "route":
        for (name, title, route), each in reads.measured_by(rows, *agent, "route_version"):
            yield title, route or "It names no version", each, {"agent": name, "route": route}
    elif by == "rule":
        found = reads.measured_by(rows, *agent, "policy", "rule")
        policies = Policy.objects.in_bulk({key[2] for key, _ in found})
        for (name, title, policy_id, number), each in found:
            version = policies[policy_id].number or 0
            terms = policies[policy_id].terms
            note = _rule_name(version, number) + (f". {terms.rules[number - 1].sentence}" if number else "")
            yield title, note, each, {"agent": name, "rule": f"{version}.{number or 0}"}
    else:
        for (name, title), each in reads.measured_by(rows, *agent):
            yield title, "", each, {"agent": name}


def _table(rows: QuerySet[DayFigures], by: str, given: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "note": note,
            "measures": measures,
            "query": urlencode({key: value for key, value in (given | narrowing).items() if value}),
        }
        for name, note, measures, narrowing in _groups(rows, by)
    ]


@page(MANAGERS | AUDITORS, "POST")
def overrides(request: Request) -> StreamingHttpResponse:
    name = request.POST.get("agent", "")
    agent = find_agent(name) if name else None
    days = filters(QualityFilters({"days": request.POST.get("days", "")})).get("days")
    now = timezone.now()
    start = midnight_of(last_days(days or reads.Scope.days, now)[0]) if "days" in request.POST else None
    download = export_overrides(
        agent=agent,
        start=start,
        with_approvals="approvals" in request.POST,
        with_free_text="free_text" in request.POST,
        by=request.user,
        now=now,
    )
    return StreamingHttpResponse(download.chunks, headers=download.headers)

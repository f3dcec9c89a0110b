"""The probes that a team has, and making one from a past review."""

from random import Random
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...core.access import get_visible, reviews_for
from ...core.paging import page_of
from ...domain.errors import Conflict
from ...domain.probe_cases import ProbeContent
from ...domain.roles import AUDITORS, MANAGERS
from ...domain.values import as_text
from ...domain.words import shorten
from ...models import ProbeCase, Review
from ...models.probe import Score
from ...web.choices import agent_choices
from ...web.pages import Request, filters, form_page, page, posted
from ..fake_details import fake_details
from ..make_probe import ProbeRequest, draft_probe, make_probe, retire_probe
from ..planting import fields_of, personal_details
from ..queries.probe_routes import ProbeRouter
from ..queries.probes import cases_for, why_not_source

_ARROW = "=>"


class ProbeFilters(forms.Form):
    agent = forms.ChoiceField(required=False, choices=agent_choices)
    state = forms.ChoiceField(required=False, choices=[("", "In use"), ("retired", "Retired")])


@page(MANAGERS | AUDITORS)
def probes(request: Request) -> HttpResponse:
    form = ProbeFilters(request.GET)
    wanted = filters(form)
    rows = cases_for(request.user).filter(retired_at__isnull="state" not in wanted)
    rows = rows.filter(agent__name=wanted["agent"]) if "agent" in wanted else rows
    counts = {score.value: Count("probes", filter=Q(probes__score=score)) for score in Score}
    listed = _for_routing(rows).annotate(**counts)
    found = page_of(listed, ["made_at", "id"], cursor=request.GET.get("cursor", ""), descending=True)
    router = ProbeRouter()
    with_sound = _for_routing(rows.exclude(sound=None)).iterator(chunk_size=20)
    context = {
        "form": form,
        "is_filtered": bool(wanted),
        "page": found,
        "rows": [(case, _obstacles(case, router)) for case in found.rows],
        "lacks_sound": not wanted and all(router.why_not(case, is_sound=True) for case in with_sound),
    }
    return render(request, "oversight/probes.html", context)


def _for_routing(rows: QuerySet[ProbeCase]) -> QuerySet[ProbeCase]:
    rows = rows.select_related("source").defer("source__frozen", "source__amended", "source__search")
    return rows.prefetch_related("agent__policy")


def _obstacles(case: ProbeCase, router: ProbeRouter) -> dict[str, str]:
    """Why a case that is in use cannot be served with its error, and why not sound."""
    if case.retired_at:
        return {}
    return {"flawed": router.why_not(case), "sound": router.why_not(case, is_sound=True) if case.sound else ""}


def _shown(case: ProbeCase) -> dict[str, Any]:
    probe_content = case.probe_content(is_sound=False)
    plant = case.plant
    check = next((each.text for each in case.source.snapshot.checklist if plant and each.id == plant.check), "")
    return {
        "made": case,
        "snapshot": probe_content.as_snapshot(),
        "proposal": probe_content.proposal,
        "plant": plant,
        "check": check,
    }


@page(MANAGERS | AUDITORS)
def probe(request: Request, case_id: UUID) -> HttpResponse:
    case = get_visible(cases_for(request.user).select_related("source", "agent", "made_by"), case_id)
    served = case.probes.exclude(score="").select_related("person").order_by("-served_at")[:50]
    context = {"review": case.source, "served": served, "obstacles": _obstacles(case, ProbeRouter())}
    return render(request, "oversight/probe.html", _shown(case) | context)


@page(MANAGERS, "POST")
def retire(request: Request, case_id: UUID) -> HttpResponse:
    retire_probe(case_id=case_id, by=request.user, now=timezone.now())
    messages.success(request, "The probe is retired. The scores that it gave still count.")
    return redirect("probes")


class ProbeForm(forms.Form):
    field = forms.ChoiceField(label="Field to change")
    value = forms.CharField(label="Its wrong value", max_length=20_000, widget=forms.Textarea({"rows": 2}))
    check = forms.ChoiceField(label="The check that should catch it")
    explanation = forms.CharField(
        label="What gives it away",
        help_text="Optional. The reviewer reads this afterwards.",
        required=False,
        max_length=1000,
        widget=forms.Textarea({"rows": 2}),
    )
    replacements = forms.CharField(
        label="Personal details to replace",
        help_text=f"One on each line, as: real {_ARROW} invented. These are a guess, so read the preview for others.",
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 7, "spellcheck": "false"}),
    )

    def __init__(self, data: Any, source: Review) -> None:
        probe_content = ProbeContent.of(source.snapshot, source.subject)
        guesses = fake_details(personal_details(probe_content), Random())
        lines = (f"{old} {_ARROW} {new}" for old, new in guesses.items() if old.isprintable() and _ARROW not in old)
        super().__init__(data, initial={"replacements": "\n".join(lines)})
        fields: Any = self.fields
        changeable = [
            (each.key, shorten(f"{each.label}: {as_text(each.value)}", 90)) for each in fields_of(probe_content)
        ]
        fields["field"].choices = [("", "Choose…"), *changeable]
        fields["check"].choices = [("", "Choose…"), *((each.id, each.text) for each in source.snapshot.checklist)]

    def clean_value(self) -> str:
        return str(self.cleaned_data["value"]).replace("\r\n", "\n")

    def clean_replacements(self) -> dict[str, str]:
        found = {}
        for line in filter(str.strip, self.cleaned_data["replacements"].splitlines()):
            old, _, new = (part.strip() for part in line.partition(_ARROW))
            if not (old and new):
                raise forms.ValidationError(f"Write “{shorten(line, 60)}” as: real {_ARROW} invented.")
            found[old] = new
        return found


@page(MANAGERS, "GET", "POST")
def make(request: Request, review_id: UUID) -> HttpResponse:
    source = get_visible(reviews_for(request.user).select_related("agent"), review_id)
    if reason := why_not_source(source):
        raise Conflict(reason)
    form = ProbeForm(posted(request), source)
    context = {"form": form, "review": source, "snapshot": source.snapshot, "proposal": source.snapshot.proposal}

    def save() -> HttpResponse:
        recipe = ProbeRequest(**form.cleaned_data)
        by = request.user
        now = timezone.now()
        if request.POST.get("intent") != "save":
            case = draft_probe(review_id=review_id, recipe=recipe, by=by, now=now)
            return render(request, "oversight/make_probe.html", context | _shown(case))
        case = make_probe(review_id=review_id, recipe=recipe, by=by, now=now)
        if ProbeRouter().why_not(case):  # Its page says why.
            messages.info(request, "The probe is made.")
        else:
            messages.success(request, "The probe is made, and can be served from now on.")
        return redirect(case)

    return form_page(request, "oversight/make_probe.html", context, form, save=save)

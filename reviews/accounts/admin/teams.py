"""Teams, with their working time and their members' limits."""

from __future__ import annotations

import calendar
from datetime import date
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from ...admin.base import Rows, SettingAdmin
from ...admin.inputs import Lines, money_in
from ...domain.amounts import short_money
from ...domain.roles import DECIDERS
from ...models import OVERSIGHT_SETTINGS, Limit, Person, Team
from ...routing.ask_about_amount import ask_about_open_reviews
from ...routing.eligibility import backup_warnings
from ...web.choices import zone_choices
from ..queries import region_fault
from ..teams import record_team_change


def _clock(help_text: str = "") -> forms.TimeField:
    return forms.TimeField(widget=forms.TimeInput({"type": "time"}, "%H:%M"), help_text=help_text, initial="00:00")


class TeamForm(forms.ModelForm):  # type: ignore[type-arg]
    time_zone = forms.ChoiceField(choices=zone_choices, required=False)
    days = forms.TypedMultipleChoiceField(
        label="Working days",
        choices=list(enumerate(calendar.day_name)),
        coerce=int,
        initial=list(range(7)),
        widget=forms.CheckboxSelectMultiple,
    )
    opens = _clock()
    closes = _clock("From 00:00 to 00:00 is all day. A shift may run past midnight.")
    closed_on = Lines(label="Also closed on", help_text="One date on each line, such as 2027-12-24.")

    class Meta:
        model = Team
        fields = ["name", "backup", "time_zone", "days", "opens", "closes", "region", "closed_on", *OVERSIGHT_SETTINGS]
        help_texts = {
            "probe_percent": "The share of “Claim next” that serves a probe, in percent, up to 50.",
            "probe_threshold": "Flag a reviewer whose probes show them to be right less often than this, in percent.",
            "blind_percent": "The share of “Claim next” that hides the proposal at first, in percent.",
            "second_look_percent": "The share of decisions, by people or by rules, that someone else looks at later.",
            "daily_cap": "The most that one reviewer decides in a day, unless a manager lifts it. Empty for no cap.",
            "claim_next_only": "Reviewers see counts and not rows, and can neither skip nor release.",
            "backup": "Takes over reviews that reach their deadline.",
            "region": "A country, or a part of one: GB-ENG, GB-SCT, IE, US-NY. Empty for none.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if isinstance(backup := self.fields.get("backup"), forms.ModelChoiceField):
            backup.queryset = Team.objects.exclude(pk=self.instance.pk)
            backup.error_messages["invalid_choice"] = "Choose another team. A team cannot be its own backup."

    def clean_region(self) -> str:
        region = str(self.cleaned_data["region"]).upper()
        if fault := region_fault(region):
            raise forms.ValidationError(fault)
        return region

    def clean_closed_on(self) -> list[date]:
        try:
            return sorted({date.fromisoformat(line) for line in self.cleaned_data["closed_on"]})
        except ValueError:
            raise forms.ValidationError("Write each date like 2027-12-24.") from None


class LimitForm(forms.ModelForm):  # type: ignore[type-arg]
    most = forms.CharField(label="May approve up to", widget=forms.TextInput({"placeholder": "£5,000 or 5000 USD"}))

    class Meta:
        model = Limit
        fields = ["person"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial = {**self.initial, "most": f"{self.instance.amount.normalize():,f} {self.instance.currency}"}

    def clean_most(self) -> str:
        self.instance.amount, self.instance.currency = money_in(self.cleaned_data["most"])
        return short_money(self.instance.amount, self.instance.currency)


class LimitSet(forms.BaseInlineFormSet):  # type: ignore[type-arg]
    def clean(self) -> None:
        kept = [form.instance for form in self.forms if form.is_valid() and form.cleaned_data.get("DELETE") is False]
        if len({(limit.person_id, limit.currency) for limit in kept}) < len(kept):
            raise forms.ValidationError("Someone has two limits in the same currency.")


class Limits(Rows):
    model = Limit
    form = LimitForm
    formset = LimitSet
    description = "Once there is any limit here, a member without one in a currency can approve no amount in it."

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        formset: Any = super().get_formset(request, obj, **kwargs)
        field = formset.form.base_fields["person"]
        # Someone who has left keeps their row, and it must still be possible to save the page.
        known = field.queryset.filter(teams=obj, role__in=DECIDERS) | field.queryset.filter(limits__team=obj)
        field.queryset = known.distinct()
        return formset


@admin.register(Team)
class TeamAdmin(SettingAdmin):
    form = TeamForm
    list_display = ["name", "member_names", "hours", "backup"]
    search_fields = ["name"]
    fieldsets = [
        (None, {"fields": ["name", "backup"]}),
        (
            "Working time",
            {
                "description": "Deadlines count only this time. A change applies to new reviews.",
                "fields": ["time_zone", "days", "opens", "closes", "region", "closed_on"],
            },
        ),
        ("Oversight", {"fields": OVERSIGHT_SETTINGS}),
    ]

    def get_inlines(self, request: HttpRequest, obj: Any) -> Any:
        return [Limits] if obj else []

    def record(self, setting: Any, *, by: Person) -> None:
        record_team_change(setting, before=setting.as_it_was, by=by, now=timezone.now())
        ask_about_open_reviews(setting, now=timezone.now())

    def response_add(self, request: HttpRequest, obj: Team, post_url_continue: str | None = None) -> HttpResponse:
        self._warn(request, obj)
        return super().response_add(request, obj, post_url_continue)

    def response_change(self, request: HttpRequest, obj: Team) -> HttpResponse:
        self._warn(request, obj)
        return super().response_change(request, obj)

    def _warn(self, request: HttpRequest, team: Team) -> None:
        for text in backup_warnings(team):
            messages.warning(request, text)

    @admin.display(description="Members")
    def member_names(self, team: Team) -> str:
        return ", ".join(team.members.filter(is_active=True).values_list("username", flat=True)[:20])

    @admin.display(description="Working time")
    def hours(self, team: Team) -> str:
        days = "Every day" if len(team.days) == 7 else " ".join(calendar.day_abbr[day] for day in team.days)
        hours = "all day" if team.opens == team.closes else f"{team.opens:%H:%M} to {team.closes:%H:%M}"
        return f"{days}, {hours}"

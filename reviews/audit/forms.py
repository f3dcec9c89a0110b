"""The auditor's forms: a search of the log, and what a pack may add to it."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from django import forms

from ..core.days import midnight_of
from ..domain.amounts import UnreadableNumber, parse_number
from ..domain.errors import Invalid
from ..domain.proposals import DecisionType
from ..models import Person, ReceiptKind
from ..models.fields import choices
from ..web.choices import agent_choices
from . import searches
from .searches import Incident, Search

_KINDS = [("", "Any kind"), *searches.KIND_GROUPS.items(), *choices(ReceiptKind)]
_OUTCOMES = [("", "Any outcome"), *((name, text) for name, (text, _) in searches.OUTCOMES.items())]


def _people() -> list[tuple[str, str]]:
    return [("", "Anyone"), *Person.objects.values_list("username", "username")]


def _require_year(given: date) -> None:
    if not 1970 <= given.year < 9999:
        raise forms.ValidationError("Give a year from 1970 on, with four digits.")


def _day(label: str) -> forms.DateField:
    return forms.DateField(
        label=label,
        required=False,
        input_formats=["%Y-%m-%d"],
        validators=[_require_year],
        widget=forms.DateInput({"type": "date"}),
        error_messages={"invalid": "Write the date like 2026-01-31."},
    )


def _moment(label: str) -> forms.DateTimeField:
    return forms.DateTimeField(
        label=label,
        input_formats=["%Y-%m-%dT%H:%M"],
        validators=[_require_year],
        widget=forms.DateTimeInput({"type": "datetime-local"}),
        error_messages={"invalid": "Write the time like 2026-01-31T09:30."},
    )


class _Amount(forms.CharField):
    def clean(self, value: Any) -> Decimal | None:
        text = super().clean(value)
        try:
            return parse_number(text, is_amount=True) if text else None
        except UnreadableNumber as fault:
            raise forms.ValidationError(str(fault)) from None


def _number(label: str = "", *, least: int = 1, most: int = searches.MAX_NUMBER) -> forms.IntegerField:
    widget = forms.NumberInput if label else forms.HiddenInput
    return forms.IntegerField(label=label or None, required=False, min_value=least, max_value=most, widget=widget)


class _Form(forms.Form):
    def refuse(self, refusal: Invalid) -> None:
        for name, text in refusal.fields.items():
            self.add_error(name if name in self.fields else None, text)


class SearchForm(_Form):
    start = _day("From")
    end = _day("To")
    kind = forms.ChoiceField(required=False, choices=_KINDS)
    agent = forms.ChoiceField(required=False, choices=agent_choices)
    policy = _number("Policy version")
    reviewer = forms.ChoiceField(required=False, choices=_people)
    decision = forms.ChoiceField(required=False, choices=[("", "Any decision"), *choices(DecisionType)])
    outcome = forms.ChoiceField(required=False, choices=_OUTCOMES)
    customer = forms.CharField(required=False, max_length=200)
    min_amount = _Amount(label="Amount from", required=False, max_length=40)
    max_amount = _Amount(label="Amount to", required=False, max_length=40)
    currency = forms.RegexField(
        r"^[A-Za-z]{3}$", strip=True, required=False, error_messages={"invalid": "Give a code such as GBP."}
    )
    thread = forms.UUIDField(required=False, widget=forms.HiddenInput)
    review = forms.UUIDField(required=False, widget=forms.HiddenInput)
    sample = _number(most=searches.MAX_SAMPLE)
    seed = forms.CharField(required=False, max_length=60, widget=forms.HiddenInput)
    upto = _number(least=0)

    def search(self) -> Search:
        """The search that a valid form asks for. Both days count, in the installation's time zone."""
        given = {name: value for name, value in self.cleaned_data.items() if value not in ("", None)}
        for name, days in (("start", 0), ("end", 1)):
            if name in given:
                given[name] = midnight_of(given[name] + timedelta(days))
        return Search(**given)


class SinceForm(_Form):
    since = forms.IntegerField(
        label="Size of a tree head that you hold (optional)",
        required=False,
        min_value=1,
        max_value=searches.MAX_NUMBER,
        widget=forms.TextInput({"inputmode": "numeric"}),
        help_text="Its second line. The pack will prove that the log follows from it.",
        error_messages=dict.fromkeys(
            ["invalid", "min_value", "max_value"], "Copy the head’s second line, which is a whole number such as 1204."
        ),
    )


class IncidentForm(SinceForm):
    title = forms.CharField(max_length=200)
    agent = forms.ChoiceField(choices=lambda: [("", "Choose an agent"), *agent_choices()[1:]])
    start = _moment("From")
    end = _moment("Until")
    note = forms.CharField(
        label="Note (optional)", required=False, max_length=10_000, widget=forms.Textarea({"rows": 5})
    )

    def search(self) -> Search:
        return Search(**{name: self.cleaned_data[name] for name in ("agent", "start", "end")})

    def incident(self) -> Incident:
        return Incident(title=self.cleaned_data["title"], note=self.cleaned_data["note"])

"""A draft's settings as forms, and what they share with the form of a rule."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django import forms
from pydantic import BaseModel, ValidationError

from ...admin.inputs import Lines, Minutes
from ...domain.errors import Invalid
from ...domain.values import JsonObject
from ...models import Checklist, Policy, Team
from ...rules.ladder import Ladder
from ...rules.terms import MAX_APPROVALS
from ...rules.valuation import AmountSource
from ..files import first_fault

M = TypeVar("M", bound=BaseModel)
_ARGUMENT = forms.TextInput({"list": "arguments"})
DEADLINE = "In working time, such as 4 h or 2 days."
REASONS = "One on each line. Reviewers choose among them when they edit or reject."


def _built(model: type[M], given: Mapping[str, Any]) -> M:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise forms.ValidationError(first_fault(error)) from None


class RowForm(forms.Form):
    """The form of one table row. Clearing its first field removes the row."""

    model: type[BaseModel]
    item: Any = None

    def full_clean(self) -> None:
        if self.is_bound and not self[next(iter(self.fields))].data and self.initial:
            self._errors = forms.utils.ErrorDict()
            self.cleaned_data = {}
        else:
            super().full_clean()

    def clean(self) -> None:
        if not self.errors:
            self.item = _built(self.model, self.cleaned_data)


class AmountRow(RowForm):
    model = AmountSource
    action = forms.CharField(widget=forms.TextInput({"list": "values-action"}))
    argument = forms.CharField(label="Amount’s argument", required=False, widget=_ARGUMENT)
    currency = forms.CharField(required=False)
    currency_argument = forms.CharField(label="Or its argument", required=False, widget=_ARGUMENT)
    minor_units = forms.BooleanField(label="In pence or cents", required=False)
    no_amount = forms.BooleanField(label="It has no amount", required=False)

    def clean_currency(self) -> str:
        return str(self.cleaned_data["currency"]).upper()


Amounts = forms.formset_factory(AmountRow, extra=2, max_num=200, absolute_max=200)


def items_of(rows: Any) -> list[Any]:
    return [row.item for row in rows if row.item]


def in_days_of(team: Team, form: forms.Form) -> None:
    """Make a day, in each of the form's lengths of working time, one of this team's working days."""
    for field in form.fields.values():
        if isinstance(field, Minutes):
            field.calendar = team.calendar


class SettingsForm(forms.Form):
    team = forms.ModelChoiceField(Team.objects.all(), empty_label=None)
    checklist = forms.ModelChoiceField(Checklist.objects.all(), empty_label=None)
    approvals = forms.IntegerField(min_value=1, max_value=MAX_APPROVALS, help_text="From different people.")
    deadline_minutes = Minutes(label="Deadline", help_text=DEADLINE)
    reasons = Lines(help_text=REASONS)
    approval_minutes = Minutes(
        label="An approval expires after",
        is_clock_time=True,
        help_text="By the clock. If it is not delivered by then, it is asked again.",
    )
    remind_before = Minutes(label="Remind, before the deadline", least=0, required=False)
    backup_after = Minutes(label="Move to the backup team, after it", least=0, required=False)
    escalate_after = Minutes(label="Escalate to a manager, after it", least=0, required=False)
    decline_after = Minutes(label="Decline, after it", least=0, required=False)
    hold_stops_deadline = forms.BooleanField(label="Putting a review on hold stops its deadline", required=False)
    _PLAIN = ("approvals", "deadline_minutes", "reasons", "approval_minutes", "hold_stops_deadline")

    def __init__(self, data: Any, draft: Policy) -> None:
        own = {name: getattr(draft, name) for name in ("team", "checklist", *self._PLAIN)}
        super().__init__(data, initial=own | draft.terms.ladder.as_json())

    def clean_team(self) -> Team:
        team: Team = self.cleaned_data["team"]
        in_days_of(team, self)
        return team

    def clean(self) -> None:
        if not self.errors:
            self._ladder = _built(Ladder, {name: self.cleaned_data[name] for name in Ladder.model_fields})

    def changes(self, amounts: list[AmountSource]) -> JsonObject:
        if len({source.action for source in amounts}) < len(amounts):
            raise Invalid("An action is named twice under Amounts.")
        given = self.cleaned_data
        return {name: given[name] for name in self._PLAIN} | {
            "team_id": given["team"].pk,
            "checklist_id": given["checklist"].pk,
            "ladder": self._ladder.as_json(),
            "amounts": [source.as_written() for source in amounts],
        }

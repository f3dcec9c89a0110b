"""A draft's rules and settings as forms."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django import forms
from pydantic import BaseModel, ValidationError

from ...admin.inputs import Lines, Minutes
from ...domain.errors import Invalid
from ...domain.proposals import DecisionType
from ...domain.routes import Verdict
from ...domain.values import JsonObject
from ...models import Checklist, Policy, Team
from ...models.fields import choices
from ...rules.conditions import Condition, Fact, Operator, wording
from ...rules.ladder import Ladder
from ...rules.terms import MAX_APPROVALS, MAX_CONDITIONS, Rule
from ...rules.valuation import AmountSource
from ..files import first_fault

M = TypeVar("M", bound=BaseModel)
_INHERITED = "As for anything else"
_REASONS = "One on each line. Reviewers choose among them when they edit or reject."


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


class ConditionRow(RowForm):
    model = Condition
    fact = forms.ChoiceField(choices=[("", "—"), *choices(Fact)])
    argument = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "its name"}))
    operator = forms.ChoiceField(label="Test", choices=[("", "—"), *((each.value, wording(each)) for each in Operator)])
    value = forms.CharField()

    def clean(self) -> None:
        if self.cleaned_data.get("fact") != Fact.ARGUMENT:  # The page hides the field then.
            self.cleaned_data["argument"] = ""
        super().clean()


class AmountRow(RowForm):
    model = AmountSource
    action = forms.CharField()
    argument = forms.CharField(label="Amount’s argument", required=False)
    currency = forms.CharField(required=False)
    currency_argument = forms.CharField(label="Or its argument", required=False)
    minor_units = forms.BooleanField(label="In pence or cents", required=False)
    no_amount = forms.BooleanField(label="It has no amount", required=False)

    def clean_currency(self) -> str:
        return str(self.cleaned_data["currency"]).upper()


Conditions = forms.formset_factory(ConditionRow, extra=3, max_num=MAX_CONDITIONS, absolute_max=50)
Amounts = forms.formset_factory(AmountRow, extra=2, max_num=200, absolute_max=200)


def items_of(rows: Any) -> list[Any]:
    return [row.item for row in rows if row.item]


class RuleForm(forms.Form):
    then = forms.ChoiceField(choices=choices(Verdict), widget=forms.RadioSelect)
    message = forms.CharField(label="What the agent is told", required=False, max_length=1000)
    needs_requester = forms.BooleanField(label="Only if the thread names who requested it", required=False)
    team = forms.ModelChoiceField(Team.objects.all(), required=False, empty_label=_INHERITED)
    checklist = forms.ModelChoiceField(Checklist.objects.all(), required=False, empty_label=_INHERITED)
    approvals = forms.IntegerField(
        required=False, min_value=1, max_value=MAX_APPROVALS, help_text="From different people."
    )
    deadline_minutes = Minutes(
        label="Deadline", required=False, help_text="In the team’s working time, such as 4 hours."
    )
    allowed = forms.MultipleChoiceField(
        label="Decisions besides reject",
        required=False,
        choices=[each for each in choices(DecisionType) if each[0] != DecisionType.REJECT],
        widget=forms.CheckboxSelectMultiple,
    )
    reasons = Lines(help_text=_REASONS)

    def __init__(self, data: Any, rule: Rule | None) -> None:
        initial = {"allowed": list(DecisionType)} | (rule.as_written() if rule else {})
        super().__init__(data, initial=initial)

    def rule(self, conditions: list[Condition]) -> Rule:
        given = self.cleaned_data
        terms: JsonObject = {"when": conditions, "then": given["then"]}
        if given["then"] == Verdict.DENY:
            terms["message"] = given["message"]
        else:
            terms["needs_requester"] = given["needs_requester"]
        if given["then"] == Verdict.REVIEW:
            allowed = [kind for kind in DecisionType if kind in given["allowed"] or kind is DecisionType.REJECT]
            terms |= {name: str(given[name].pk) for name in ("team", "checklist") if given[name]}
            terms |= {name: given[name] or None for name in ("approvals", "deadline_minutes", "reasons")}
            terms["allowed"] = None if allowed == list(DecisionType) else allowed
        try:
            return Rule.model_validate(terms)
        except ValidationError as error:
            raise Invalid(first_fault(error)) from None


class SettingsForm(forms.Form):
    team = forms.ModelChoiceField(Team.objects.all(), empty_label=None)
    checklist = forms.ModelChoiceField(Checklist.objects.all(), empty_label=None)
    approvals = forms.IntegerField(min_value=1, max_value=MAX_APPROVALS, help_text="From different people.")
    deadline_minutes = Minutes(label="Deadline", help_text="In the team’s working time, such as 4 hours.")
    reasons = Lines(help_text=_REASONS)
    approval_minutes = Minutes(
        label="An approval expires after", help_text="By the clock. If it is not delivered by then, it is asked again."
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

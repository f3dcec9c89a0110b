"""A rule and its conditions as forms."""

import json
from typing import Any, get_args

from django import forms
from pydantic import ValidationError

from ...admin.inputs import Lines, Minutes
from ...domain.errors import Invalid
from ...domain.proposals import DecisionType, RiskName
from ...domain.routes import Verdict
from ...domain.urgency import PriorityName
from ...domain.values import JsonObject
from ...domain.words import label
from ...models import Checklist, Team
from ...models.fields import choices
from ...rules.conditions import LONGEST_PERIOD, Condition
from ...rules.facts import OPERATORS, TOTALS, WITH_AN_ARGUMENT, Fact, Operator, wording
from ...rules.terms import MAX_APPROVALS, MAX_CONDITIONS, Rule
from ..files import first_fault
from .forms import DEADLINE, REASONS, RowForm, in_days_of

_INHERITED = "As for anything else"
_FACT_LABELS = {
    Fact.TOTAL: "Subject’s total",
    Fact.COUNTERPARTY_TOTAL: "Counterparty’s total",
    Fact.MARK: "Argument’s mark",
    Fact.DUPLICATE: "Possible duplicate",
    Fact.FIRST_TIME: "New counterparty",
    Fact.SCORE: "Judge’s score",
}


class ConditionRow(RowForm):
    model = Condition
    fact = forms.ChoiceField(
        choices=[("", "—"), *((each.value, _FACT_LABELS.get(each) or label(each)) for each in Fact)],
        widget=forms.Select({"data-tests": json.dumps(OPERATORS)}),
    )
    argument = forms.CharField(required=False, widget=forms.TextInput({"list": "arguments", "autocomplete": "off"}))
    operator = forms.ChoiceField(label="Test", choices=[("", "—"), *((each.value, wording(each)) for each in Operator)])
    value = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}))
    period_minutes = Minutes(
        label="In the last",
        required=False,
        most=LONGEST_PERIOD,
        is_clock_time=True,
        widget=forms.TextInput({"placeholder": "7 days"}),
    )

    def clean(self) -> None:
        fact = self.cleaned_data.get("fact")
        # The page hides these fields from other facts.
        if fact not in WITH_AN_ARGUMENT:
            self.cleaned_data["argument"] = ""
        if fact not in TOTALS:
            self.cleaned_data["period_minutes"] = None
            self.errors.pop("period_minutes", None)
        super().clean()


Conditions = forms.formset_factory(ConditionRow, extra=3, max_num=MAX_CONDITIONS, absolute_max=50)


def _rating(names: Any, unset: str, help_text: str) -> forms.ChoiceField:
    options = [("", unset), *((name, label(name)) for name in get_args(names) if name != unset.lower())]
    return forms.ChoiceField(choices=options, required=False, help_text=help_text)


class RuleForm(forms.Form):
    then = forms.ChoiceField(choices=choices(Verdict), widget=forms.RadioSelect)
    message = forms.CharField(label="What the agent is told", required=False, max_length=1000)
    needs_requester = forms.BooleanField(label="Only if the thread names who requested it", required=False)
    team = forms.ModelChoiceField(Team.objects.all(), required=False, empty_label=_INHERITED)
    checklist = forms.ModelChoiceField(Checklist.objects.all(), required=False, empty_label=_INHERITED)
    approvals = forms.IntegerField(
        required=False, min_value=1, max_value=MAX_APPROVALS, help_text="From different people."
    )
    deadline_minutes = Minutes(label="Deadline", required=False, help_text=DEADLINE)
    priority = _rating(PriorityName, "Normal", "It orders the queue, before risk.")
    risk = _rating(RiskName, "Unrated", "A higher rating from the agent stands.")
    allowed = forms.MultipleChoiceField(
        label="Decisions besides reject",
        required=False,
        choices=[each for each in choices(DecisionType) if each[0] != DecisionType.REJECT],
        widget=forms.CheckboxSelectMultiple,
    )
    reasons = Lines(help_text=REASONS)

    def __init__(self, data: Any, rule: Rule | None, *, default_team: Team) -> None:
        initial = {"allowed": list(DecisionType)} | (rule.as_written() if rule else {})
        super().__init__(data, initial=initial)
        self._default_team = default_team

    def clean_team(self) -> Team | None:
        team: Team | None = self.cleaned_data["team"]
        in_days_of(team or self._default_team, self)
        return team

    def rule(self, conditions: list[Condition]) -> Rule:
        given = self.cleaned_data
        terms: JsonObject = {"when": conditions, "then": given["then"]}
        if given["then"] == Verdict.DENY:
            terms["message"] = given["message"]
        else:
            terms["needs_requester"] = given["needs_requester"]
        if given["then"] == Verdict.REVIEW:
            allowed = [kind for kind in DecisionType if kind in given["allowed"] or kind is DecisionType.REJECT]
            plain = ("approvals", "deadline_minutes", "reasons", "priority", "risk")
            terms |= {name: str(given[name].pk) for name in ("team", "checklist") if given[name]}
            terms |= {name: given[name] or None for name in plain}
            terms["allowed"] = None if allowed == list(DecisionType) else allowed
        try:
            return Rule.model_validate(terms)
        except ValidationError as error:
            raise Invalid(first_fault(error)) from None

"""Backtesting a higher threshold for one rule, without making a draft."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect

from ..core.access import get_visible
from ..domain.amounts import parse_money, short_money
from ..domain.errors import NotVisible
from ..domain.roles import OVERSEERS
from ..domain.routes import Verdict
from ..models import Agent, Person, Policy
from ..models.policy import CONTENT
from ..quality.queries.trends import approved_amounts
from ..rules.conditions import Condition
from ..rules.facts import Fact, Operator
from ..rules.terms import MAX_CONDITIONS
from ..rules.thresholds import loosened
from ..web.pages import Request, form_page, page
from .draft import import_draft
from .queries.backtest import backtest
from .queries.policies import differences
from .queries.recent import actions_seen


class ThresholdForm(forms.Form):
    amount = forms.CharField(label="Threshold", required=False, max_length=60, help_text="Such as £500 or 500 USD.")

    def clean_amount(self) -> str:
        try:
            text = self.cleaned_data["amount"]
            if text and parse_money(text)[0] <= 0:
                raise ValueError("A threshold must be more than nothing.")
            return text and Condition(fact=Fact.AMOUNT, operator=Operator.AT_MOST, value=text).value
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


def _suggested(agent: Agent, number: int, viewer: Person) -> str:
    """The median of what people have lately approved under the rule."""
    amounts = list(approved_amounts(agent, number, viewer).values_list("currency", "amount")[:200])
    alike = sorted(amount for currency, amount in amounts if amount and currency == amounts[0][0])
    return short_money(alike[len(alike) // 2].normalize(), amounts[0][0]) if alike else ""


@page(OVERSEERS, "GET", "POST")
def threshold(request: Request, agent_id: UUID, number: int) -> HttpResponse:
    agent = get_visible(Agent.objects.select_related("policy"), agent_id)
    current = agent.policy
    assert current is not None
    rule = current.terms.rules[number - 1] if 0 < number <= len(current.rules) else None
    has_room = rule and not rule.reads_scores and len(rule.when) < MAX_CONDITIONS
    if number and not (rule and rule.then is Verdict.REVIEW and has_room):
        raise NotVisible(f"Version {current.number} has no review rule {number} that can take a threshold.")
    given = request.POST if request.method == "POST" else request.GET
    form = ThresholdForm(given if "amount" in given else {"amount": _suggested(agent, number, request.user)})
    context: dict[str, Any] = {"agent": agent, "rule": rule, "number": number, "form": form}
    content = {name: getattr(current, name) for name in CONTENT}
    if form.is_valid():
        rules = loosened(current.terms, number, form.cleaned_data["amount"], sorted(actions_seen(agent, request.user)))
        content["rules"] = [each.as_written() for each in rules]
        imagined = Policy(agent=agent, **content)
        context |= {"differences": differences(current, imagined), "backtest": backtest(imagined, request.user)}

    def save() -> HttpResponse:
        return redirect(import_draft(agent=agent, content=content, replace=False, by=request.user))

    return form_page(request, "policy/threshold.html", context, form, save=save)

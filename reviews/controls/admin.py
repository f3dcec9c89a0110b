"""The admin's page of an agent's stage, with the evidence for changing it."""

from decimal import Decimal
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from ..admin.inputs import Lines, money_in
from ..core.access import get_visible
from ..domain.errors import Invalid
from ..models import Agent, Promotion, Stage
from ..web.pages import Request, form_page, posted_id
from . import promote
from .queries import EVIDENCE_DAYS, record_of


class PromotionForm(forms.Form):
    daily_count = forms.IntegerField(label="Actions a day", min_value=1, max_value=1_000_000, initial=100)
    daily_values = Lines(
        label="Their value a day",
        help_text="One currency on each line, such as £2,000. An amount in any other goes to a person, "
        "so if this is empty, rules approve only actions that have no amount.",
    )
    message = forms.CharField(label="Why", widget=forms.Textarea({"rows": 2}))

    def __init__(self, data: Any, agent: Agent) -> None:
        values = [f"{value} {currency}" for currency, value in agent.daily_values.items()]
        super().__init__(data, initial={"daily_count": agent.daily_count or 100, "daily_values": values})
        if promote.next_stage(agent) is not Stage.BOUNDED:
            del self.fields["daily_count"], self.fields["daily_values"]

    def clean_daily_values(self) -> dict[str, Decimal]:
        values = {currency: amount for amount, currency in map(money_in, self.cleaned_data["daily_values"])}
        if len(values) < len(self.cleaned_data["daily_values"]):
            raise forms.ValidationError("A currency is named twice.")
        return values


def stage(request: Request, agent_id: UUID) -> HttpResponse:
    agent = get_visible(Agent.objects.all(), agent_id)
    by = request.user
    now = timezone.now()
    intent = request.POST.get("intent")
    named = request.POST.get("stage", "")
    form = PromotionForm(request.POST if intent == "request" else None, agent)

    def save() -> HttpResponse:
        if intent == "confirm":
            moved = promote.confirm_promotion(promotion_id=posted_id(request, "promotion"), by=by, now=now)
            messages.success(request, f"{moved} is now at the {moved.stage} stage.")
        elif intent == "withdraw":
            promote.withdraw_promotion(promotion_id=posted_id(request, "promotion"), by=by, now=now)
        elif intent == "request" and named in list(Stage):
            promote.request_promotion(agent_id=agent_id, stage=Stage(named), **form.cleaned_data, by=by, now=now)
        elif intent == "demote" and named in list(Stage):
            promote.demote(
                agent_id=agent_id, stage=Stage(named), message=request.POST.get("message", ""), by=by, now=now
            )
            messages.success(request, f"{agent} is now at the {named} stage.")
        else:
            raise Invalid("Choose what to do.")
        return redirect(request.path)

    context = {
        "agent": agent,
        "stages": [(each, each.meaning) for each in Stage],
        "next": promote.next_stage(agent),
        "lower": agent.lower_stages,
        "promotion": Promotion.objects.filter(agent=agent).first(),
        "record": record_of(agent, now),
        "days": EVIDENCE_DAYS,
        "form": form,
    }
    posted_forms = [form] if form.is_bound else []
    return form_page(request, "controls/stage.html", context, *posted_forms, save=save)

"""The page that asks an admin which argument of an action is its amount."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from pydantic import ValidationError

from ...domain.amounts import check_currency
from ...domain.words import counted
from ...rules.valuation import AmountSource
from ...web.pages import Request, form_page, posted
from ..declare_amount import apply_declared, declare_amount
from ..files import first_fault
from ..queries.undeclared import Question, question_about

NONE = "none"
_ARGUMENT = "argument:"


class DeclarationForm(forms.Form):
    choice = forms.ChoiceField(label="Amount", error_messages={"required": "Choose an argument, or none."})
    currency = forms.CharField(required=False, max_length=20, help_text="A code such as EUR.")
    currency_argument = forms.ChoiceField(
        label="Or the argument that holds it", required=False, help_text="If the currency varies."
    )
    minor_units = forms.BooleanField(
        label="It counts pence or cents", required=False, help_text="Tick this only if 1250 means 12.50."
    )
    source: AmountSource

    def __init__(self, data: Any, question: Question) -> None:
        super().__init__(data, initial=vars(question.suggestion) if question.suggestion else {})
        self._question = question
        fields: Any = self.fields
        fields["choice"].choices = [(option["value"], "") for option in self.options] + [(NONE, "")]
        fields["currency_argument"].choices = [("", "—"), *((name, name) for name in question.currency_arguments)]

    @property
    def options(self) -> list[dict[str, object]]:
        suggestion = self._question.suggestion
        return [
            {
                "value": _ARGUMENT + choice.argument,
                "choice": choice,
                "is_suggested": suggestion is not None and suggestion.argument == choice.argument,
            }
            for choice in self._question.choices
        ]

    def clean_currency(self) -> str:
        code = str(self.cleaned_data["currency"]).upper()
        if not code or self.data.get("choice") == NONE:
            return ""
        try:
            return check_currency(code)
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None

    def clean(self) -> None:
        if self.errors:
            return
        given = dict(self.cleaned_data)
        choice = given.pop("choice")
        terms = {"no_amount": True} if choice == NONE else given | {"argument": choice.removeprefix(_ARGUMENT)}
        try:
            self.source = AmountSource(action=self._question.about.action, **terms)
        except ValidationError as error:
            self.add_error("currency", first_fault(error))


def declare(request: Request, review_id: UUID) -> HttpResponse:
    question = question_about(review_id, request.user)
    if question is None:
        messages.info(request, "That review has no amount to declare.")
        return redirect("admin:index")
    agent = question.about.agent
    context = {"question": question, "agent": agent}

    def apply() -> HttpResponse:
        count = apply_declared(agent_id=agent.pk, by=request.user, now=timezone.now())
        messages.success(request, f"Applied to {counted(count, 'open review')}.")
        return redirect("admin:index")

    if question.in_force and "choice" not in request.POST:
        return form_page(request, "policy/amount.html", context, save=apply)
    form = DeclarationForm(posted(request), question)

    def save() -> HttpResponse:
        policy = declare_amount(agent_id=agent.pk, source=form.source, by=request.user, now=timezone.now())
        if policy.number is None:
            messages.success(request, "Saved in the draft. It applies once the draft is published.")
            return redirect("admin:policy-publish", policy.pk)
        messages.success(request, f"Published {policy}. It applies to open reviews too.")
        return redirect("admin:index")

    return form_page(request, "policy/amount.html", context | {"form": form}, form, save=save)

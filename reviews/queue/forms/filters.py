"""The filter forms above the queue and the list of decisions."""

from typing import Any

from django import forms
from django.http import QueryDict

from ...domain.proposals import DecisionType
from ...domain.roles import Role
from ...domain.urgency import Risk
from ...models import ReviewStatus, Team
from ...models.fields import choices
from ...web.choices import agent_choices
from ...web.pages import Request, filters
from ..queries.queue import QueueFilter


class QueueFilterForm(forms.Form):
    """The filters above the queue. Each field sets the one of its name in `QueueFilter` (queries/queue.py).

    The pages show every field, so a new one needs no change to a template.
    """

    search = forms.CharField(required=False, max_length=200)
    agent = forms.ChoiceField(required=False)
    team = forms.ChoiceField(required=False)
    risk = forms.TypedChoiceField(
        required=False,
        choices=[("", "Any risk"), *((risk.name.lower(), risk.name.capitalize()) for risk in Risk)],
        coerce=lambda name: Risk[name.upper()],
    )
    status = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Open"),
            ("escalated", "Escalated"),
            ("on_hold", "On hold"),
            *choices(ReviewStatus)[1:],
            ("any", "Any status"),
        ],
    )
    for_you = forms.BooleanField(required=False, widget=forms.HiddenInput)
    like = forms.UUIDField(required=False, widget=forms.HiddenInput)

    def __init__(self, request: Request, *, data: QueryDict | None = None, only_open: bool = False) -> None:
        super().__init__(request.GET if data is None else data)
        is_auditor = request.user.role == Role.AUDITOR
        teams = Team.objects.all() if is_auditor else request.user.own_teams
        fields: Any = self.fields
        if only_open:
            fields["status"].choices = fields["status"].choices[:3]
        fields["agent"].choices = agent_choices()
        fields["team"].choices = [
            ("", "All teams" if is_auditor else "All my teams"),
            *((str(t.pk), t.name) for t in teams),
        ]

    def wanted(self) -> QueueFilter:
        given = filters(self)
        status = given.pop("status", ReviewStatus.OPEN)
        if status in ("escalated", "on_hold"):
            return QueueFilter(**given, escalated=status == "escalated", on_hold=status == "on_hold")
        return QueueFilter(**given, status=None if status == "any" else ReviewStatus(status))

    def given(self) -> dict[str, str]:
        """The filters that are set, as they are written in an address."""
        return {name: "on" if name == "for_you" else self.data[name] for name in filters(self)}


class DecisionFilterForm(forms.Form):
    agent = forms.ChoiceField(required=False, choices=agent_choices)
    type = forms.ChoiceField(required=False, label="Decision", choices=[("", "Any decision"), *choices(DecisionType)])

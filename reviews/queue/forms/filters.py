"""The filter forms above the queue and the list of decisions."""

from typing import Any

from django import forms

from ...domain.proposals import DecisionType
from ...domain.roles import Role
from ...domain.urgency import Risk
from ...models import ReviewStatus, Team
from ...models.fields import choices
from ...web.choices import agent_choices
from ...web.pages import Request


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
        required=False, choices=[("", "Open"), ("escalated", "Escalated"), *choices(ReviewStatus)[1:]]
    )

    def __init__(self, request: Request, *, only_open: bool = False) -> None:
        super().__init__(request.GET)
        is_auditor = request.user.role == Role.AUDITOR
        teams = Team.objects.all() if is_auditor else request.user.own_teams
        fields: Any = self.fields
        if only_open:
            fields["status"].choices = fields["status"].choices[:2]
        fields["agent"].choices = agent_choices()
        fields["team"].choices = [
            ("", "All teams" if is_auditor else "All my teams"),
            *((str(t.pk), t.name) for t in teams),
        ]


class DecisionFilterForm(forms.Form):
    agent = forms.ChoiceField(required=False, choices=agent_choices)
    type = forms.ChoiceField(required=False, label="Decision", choices=[("", "Any decision"), *choices(DecisionType)])

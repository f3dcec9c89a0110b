"""The staffing pages' filters, and the form that plans an absence."""

from typing import Any
from uuid import UUID

from django import forms

from ..core.access import colleagues_of
from ..models import Person, Team
from .queries.counting import RowKey
from .queries.figures import Grouping, totals_for
from .queries.totals import PERIODS, USUAL_PERIOD

_PERIODS = [(str(days), f"Last {days} days") for days in PERIODS]


class PeriodFilter(forms.Form):
    """The filters that a page's address leaves out take their usual values, so that the controls show them."""

    days = forms.TypedChoiceField(label="Period", choices=_PERIODS, coerce=int)

    def __init__(self, given: dict[str, Any]) -> None:
        chosen = {name: value for name, value in given.items() if value}
        super().__init__({"days": str(USUAL_PERIOD)} | chosen)


class SummaryFilter(PeriodFilter):
    by = forms.TypedChoiceField(
        label="Rows", choices=[(each.value, f"By {each}") for each in Grouping], coerce=Grouping
    )

    def __init__(self, given: dict[str, Any]) -> None:
        super().__init__(given | {"by": given.get("by") or Grouping.AGENT.value})


class TeamFilter(PeriodFilter):
    """One of the manager's teams, of which they must have one. Teams keep different hours, so none are added up."""

    def __init__(self, given: dict[str, Any], manager: Person) -> None:
        teams: dict[str, Team] = {str(team.pk): team for team in manager.own_teams}
        super().__init__(given | {"team": given.get("team") or next(iter(teams))})
        self.fields["team"] = forms.TypedChoiceField(
            label="Team",
            choices=[(team_id, team.name) for team_id, team in teams.items()],
            coerce=teams.get,
            error_messages={"invalid_choice": "There is no such team, or it is not yours to see."},
        )
        self.order_fields(["team"])


class HoursFilter(TeamFilter):
    def __init__(self, given: dict[str, Any], manager: Person) -> None:
        super().__init__(given, manager)
        agents = totals_for(manager, days=max(PERIODS), by=Grouping.AGENT).values_list("agent", "agent__title")
        people = totals_for(manager, days=max(PERIODS), by=Grouping.PERSON).values_list("person", "person__username")
        choices = {"": "All agents and people"}
        choices |= {f"agent:{agent_id}": f"Agent: {title}" for agent_id, title in agents}
        choices |= {f"person:{person_id}": f"Person: {name}" for person_id, name in people}
        self.fields["only"] = forms.TypedChoiceField(
            label="Agent or person",
            required=False,
            choices=choices,
            coerce=_row_key,
            error_messages={"invalid_choice": "Your teams have no figures for that agent or person."},
        )


def _row_key(choice: str) -> RowKey:
    kind, _, row_id = choice.partition(":")
    return RowKey(agent_id=UUID(row_id)) if kind == "agent" else RowKey(person_id=UUID(row_id))


def _date_field(label: str) -> forms.DateField:
    return forms.DateField(
        label=label,
        widget=forms.DateInput({"type": "date"}),
        error_messages={"required": "Choose a date.", "invalid": "That is not a date. Write one such as 2027-03-29."},
    )


class AbsenceForm(forms.Form):
    person = forms.ModelChoiceField(
        Person.objects.none(),
        label="Who is away",
        empty_label="Choose…",
        error_messages={"required": "Choose a person.", "invalid_choice": "Choose someone in your teams."},
    )
    first_day = _date_field("First day")
    last_day = _date_field("Last day")
    stand_in = forms.ModelChoiceField(
        Person.objects.none(),
        label="Stand-in",
        required=False,
        empty_label="Nobody",
        help_text="They get the assigned reviews that their own teams and limits cover. The rest go back to the queue.",
        error_messages={"invalid_choice": "Choose someone in your teams."},
    )

    def __init__(self, given: Any, manager: Person) -> None:
        super().__init__(given)
        for field in self.fields.values():
            if isinstance(field, forms.ModelChoiceField):
                field.queryset = colleagues_of(manager)

"""What the figures suggest: an override rate that has moved, and a rule whose reviews hardly need people."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import F, Q, QuerySet, Sum

from ...core.access import teams_reviews
from ...core.days import last_days
from ...core.rates import Rate
from ...domain.proposals import DecisionType
from ...models import DAYS_KEPT, Agent, DayFigures, DecidedBy, Person, Review
from .figures import Scope, figures_in, sums

RECENT = timedelta(days=7)
BASELINE = timedelta(days=28)
_NEARLY_ALWAYS = 0.9


@dataclass(frozen=True)
class Shift:
    recent: Rate
    baseline: Rate

    def __str__(self) -> str:
        return (
            f"People edited or rejected {self.recent} of its proposals in the last {RECENT.days} days, "
            f"against {self.baseline} in the {BASELINE.days} days before."
        )


def override_shifts(viewer: Person | None, now: datetime) -> dict[UUID, Shift]:
    """The agents whose override rate has shifted. What allow rules cover is left out, or a promotion would shift it."""
    days = last_days((RECENT + BASELINE).days, now)
    rows = (
        figures_in(Scope(days=len(days)), viewer, now)
        if viewer
        else DayFigures.objects.filter(person=None, day__gte=days[0])
    )
    lately = Q(day__gte=days[-RECENT.days])
    counts = rows.values_list("agent").annotate(
        recent_count=Sum("compared_overridden", filter=lately, default=0),
        recent_total=Sum("compared", filter=lately, default=0),
        earlier_count=Sum("compared_overridden", filter=~lately, default=0),
        earlier_total=Sum("compared", filter=~lately, default=0),
    )
    shifts = {agent: Shift(Rate(*found[:2]), Rate(*found[2:])) for agent, *found in counts}
    return {agent: shift for agent, shift in shifts.items() if shift.recent.has_left(shift.baseline)}


@dataclass(frozen=True)
class Formality:
    agent: Agent
    rule: int
    """In the policy in force; 0 for what no rule matches."""
    approved: Rate

    @property
    def sentence(self) -> str:
        assert self.agent.policy is not None
        return self.agent.policy.terms.rules[self.rule - 1].sentence if self.rule else "Anything that no rule covers"


def formalities(viewer: Person, now: datetime) -> list[Formality]:
    """The rules whose reviews are approved unchanged nine times in ten, with 95% confidence. That takes 35 reviews."""
    rows = figures_in(Scope(days=DAYS_KEPT), viewer, now).filter(policy=F("agent__policy"), routed__gt=0)
    counts = (
        rows.values_list("agent", "rule").annotate(**sums("routed_approved", "routed")).order_by(F("all_routed").desc())
    )
    found = [(agent, rule or 0, Rate(yes, total)) for agent, rule, yes, total in counts]
    found = [each for each in found if each[2].interval()[0] >= _NEARLY_ALWAYS]
    agents = Agent.objects.select_related("policy").in_bulk([agent for agent, _, _ in found])
    return [Formality(agents[agent], rule, rate) for agent, rule, rate in found]


def approved_amounts(agent: Agent, rule: int, viewer: Person) -> QuerySet[Review]:
    """The rule's latest reviews that had an amount, and that people approved as they stood."""
    rows = teams_reviews(viewer).filter(agent=agent, policy=agent.policy, rule=rule or None, amount__gt=0)
    return rows.filter(result=DecisionType.APPROVE, decided_by=DecidedBy.PEOPLE).order_by("-closed_at")

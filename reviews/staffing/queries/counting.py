"""Counting one day of a team's work into the rows that the staffing figures are added up from."""

from datetime import date, datetime
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import ExtractHour

from ...models import Claim, DecidedBy, Decision, Policy, Review, ReviewStatus, StaffingDay, Stage, Team
from ...routing.eligibility import for_people
from ..team_days import span_of
from ..waits import rounded_wait, tally

_CLOSING_COLUMNS = (
    "agent",
    "policy",
    "rule",
    "decided_by",
    "created_at",
    "closed_at",
    "due_at",
    "first_claimed_at",
    "first_claimant",
    "decider",
    "held",
    "team",
)
# PostgreSQL takes these names for fixed offsets, with no summer time.
_CITY_OF_ZONE = {"CET": "Europe/Brussels", "MET": "Europe/Brussels", "EET": "Europe/Athens", "WET": "Europe/Lisbon"}


class RowKey(NamedTuple):
    """Whose row it is. With neither id, it is the whole team's."""

    agent_id: UUID | None = None
    person_id: UUID | None = None


def keys_for(agent_id: UUID, person_id: UUID | None) -> list[RowKey]:
    """The rows that one thing counts in: the team's, its agent's and, if it has a person, theirs."""
    keys = [RowKey(), RowKey(agent_id=agent_id)]
    if person_id:
        keys.append(RowKey(person_id=person_id))
    return keys


def due_from(team: Team) -> Q:
    """The reviews that the team answers for. One that goes to a backup team stays the miss of the team that it left."""
    return Q(missed_by=team) | Q(missed_by=None, team=team)


def peoples_reviews(team: Team) -> QuerySet[Review]:
    """The team's reviews that waited for a person, or still do. That leaves out probes and what a rule decided."""
    was_left_to_people = Q(decided_by__in=[DecidedBy.PEOPLE, DecidedBy.TIMEOUT])
    came_before_inspection = Q(left_to_policy=False, created_at__lt=F("agent__stage_since"), agent__stage=Stage.INSPECT)
    is_undecided = Q(decided_by="") & (for_people() | came_before_inspection)
    return Review.objects.filter(was_left_to_people | is_undecided, due_from(team), probe_for=None)


def count_day(team: Team, day: date) -> list[StaffingDay]:
    count = _DayCount(team, day)
    count.add_arrivals()
    count.add_decisions()
    count.add_closings()
    return list(count.rows.values())


class _DayCount:
    def __init__(self, team: Team, day: date) -> None:
        self.team = team
        self.day = day
        self.calendar = team.calendar
        self.start, self.end = span_of(day, self.calendar.zone)
        self.zone = ZoneInfo(_CITY_OF_ZONE.get(self.calendar.zone.key, self.calendar.zone.key))
        self.rows: dict[RowKey, StaffingDay] = {}
        self._deadlines: dict[tuple[UUID, int | None], int] = {}

    def add_arrivals(self) -> None:
        arrived = peoples_reviews(self.team).filter(created_at__gte=self.start, created_at__lt=self.end)
        by_hour = arrived.values_list("agent", ExtractHour("created_at", tzinfo=self.zone))
        for agent_id, hour, count in by_hour.annotate(Count("pk")):
            for row in self._rows_for(agent_id):
                row.arrivals[hour] += count

    def add_decisions(self) -> None:
        made = Decision.objects.filter(decided_at__gte=self.start, decided_at__lt=self.end)
        made = made.filter(review__team=self.team, review__probe_for=None, person__isnull=False)
        by_hour = made.values_list("review__agent", "person", ExtractHour("decided_at", tzinfo=self.zone))
        for agent_id, person_id, hour, count in by_hour.annotate(Count("pk")):
            for row in self._rows_for(agent_id, person_id):
                row.decisions[hour] += count

    def add_closings(self) -> None:
        for review in self._closed():
            if review.decided_by:
                self._add_outcome(review)
                self._add_first_claim(review)
            else:
                for row in self._rows_for(review.agent):
                    row.withdrawn += 1

    def _closed(self) -> QuerySet[Any]:
        first_claim = Claim.objects.filter(review=OuterRef("pk")).order_by("claimed_at")[:1]
        claims = Claim.objects.filter(review=OuterRef("pk")).values("review")
        held = claims.annotate(held=Sum(F("ended_at") - F("claimed_at"))).values("held")
        final_decision = Decision.objects.filter(review=OuterRef("pk"), is_final=True)
        closed = peoples_reviews(self.team).filter(
            status__in=[ReviewStatus.DECIDED, ReviewStatus.WITHDRAWN],
            closed_at__gte=self.start,
            closed_at__lt=self.end,
        )
        return closed.annotate(
            first_claimed_at=Subquery(first_claim.values("claimed_at")),
            first_claimant=Subquery(first_claim.values("person")),
            held=Subquery(held),
            decider=Subquery(final_decision.values("person")),
        ).values_list(*_CLOSING_COLUMNS, named=True)

    def _add_outcome(self, review: Any) -> None:
        wait = self._wait(review.created_at, review.closed_at)
        decider = review.decider if review.team == self.team.pk else None  # Or else they are another team's.
        for row in self._rows_for(review.agent, decider):
            tally(row.deadlines, self._deadline_minutes(review.policy, review.rule))
            if review.decided_by == DecidedBy.TIMEOUT:
                row.timed_out += 1
                continue
            row.decided += 1
            row.seconds_held += max(round(review.held.total_seconds()), 0) if review.held else 0
            tally(row.decision_waits, wait)
            if review.closed_at <= review.due_at:
                row.on_time += 1

    def _add_first_claim(self, review: Any) -> None:
        if review.first_claimed_at:
            wait = self._wait(review.created_at, review.first_claimed_at)
            claimant = review.first_claimant if review.team == self.team.pk else None
            for row in self._rows_for(review.agent, claimant):
                tally(row.claim_waits, wait)

    def _wait(self, since: datetime, until: datetime) -> int:
        return rounded_wait(round(60 * self.calendar.minutes_between(since, until)))

    def _deadline_minutes(self, policy_id: UUID, rule: int | None) -> int:
        """The working time that the policy allows. A review's own due time would include its holds."""
        if (policy_id, rule) not in self._deadlines:
            terms = Policy.objects.get(pk=policy_id).terms
            route = terms.rules[rule - 1].route(terms.otherwise) if rule else terms.otherwise
            self._deadlines[policy_id, rule] = route.deadline_minutes
        return self._deadlines[policy_id, rule]

    def _rows_for(self, agent_id: UUID, person_id: UUID | None = None) -> list[StaffingDay]:
        keys = keys_for(agent_id, person_id)
        for key in keys:
            if key not in self.rows:
                self.rows[key] = StaffingDay(day=self.day, team=self.team, **key._asdict())
        return [self.rows[key] for key in keys]

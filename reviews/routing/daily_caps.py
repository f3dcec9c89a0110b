"""How much a reviewer has done today, against their teams' daily caps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from uuid import UUID

from django.db.models import Count, Q, QuerySet

from ..core.access import live_claims
from ..core.days import midnight_of
from ..domain.roles import Role
from ..domain.words import counted
from ..models import CapLift, Decision, Person, Review, ReviewStatus, Team


@dataclass(frozen=True)
class Allowance:
    team: Team
    day: date
    used: int
    """Decided or in hand. Probes count, or the count would give them away."""
    is_lifted: bool

    @property
    def is_spent(self) -> bool:
        return not self.is_lifted and self.used >= (self.team.daily_cap or 0)

    @property
    def refusal(self) -> str:
        return f"You have reached {self.cap_in_words}. A manager can lift it."

    @property
    def cap_in_words(self) -> str:
        return f"today’s cap of {counted(self.team.daily_cap or 0, 'review')} in {self.team}"


def allowances(person: Person, now: datetime) -> list[Allowance]:
    """A reviewer's allowance in each of their teams that has a daily cap."""
    if person.role != Role.REVIEWER:
        return []
    return [_allowances_in(team, [person.pk], now)[person.pk] for team in person.own_teams if team.daily_cap]


def _allowances_in(team: Team, person_ids: Sequence[UUID], now: datetime) -> dict[UUID, Allowance]:
    """Each of these people's allowance in one team. The day is the team's own."""
    zone = team.calendar.zone
    day = now.astimezone(zone).date()
    theirs = Q(person__in=person_ids, review__team=team)
    held = live_claims(now).filter(theirs)
    decided = Decision.objects.filter(theirs, decided_at__gte=midnight_of(day, zone))
    used: Counter[UUID] = Counter()
    # Held first: a decision that commits in between is then counted twice, and not never.
    for rows in (held, decided):
        used.update(dict(rows.values_list("person").annotate(Count("pk"))))
    lifted = set(CapLift.objects.filter(person__in=person_ids, team=team, day=day).values_list("person", flat=True))
    return {person_id: Allowance(team, day, used[person_id], person_id in lifted) for person_id in person_ids}


def spent(person: Person, now: datetime) -> list[Allowance]:
    return [allowance for allowance in allowances(person, now) if allowance.is_spent]


def at_their_cap(team: Team, now: datetime) -> set[UUID]:
    """The ids of the team's reviewers whose allowance in it is spent."""
    if not team.daily_cap:
        return set()
    reviewers = list(team.members.filter(role=Role.REVIEWER).values_list("pk", flat=True))
    return {person_id for person_id, allowance in _allowances_in(team, reviewers, now).items() if allowance.is_spent}


def why_no_room(review: Review, person: Person, now: datetime, *, with_assigned: bool = False) -> str:
    """Why the person's daily cap keeps them from deciding this review today, or "".

    `with_assigned` also counts the others that are assigned to them, as giving them one more must.
    """
    allowance = next((each for each in allowances(person, now) if each.team.pk == review.team_id), None)
    if allowance is None or allowance.is_lifted:
        return ""
    team = allowance.team
    held = live_claims(now).filter(person=person)
    if held.filter(review=review).exists():
        return ""
    if allowance.is_spent:
        return f"{person} has reached {allowance.cap_in_words}. A manager can lift it."
    if with_assigned and _is_filled(allowance, _unclaimed(person, team, now).exclude(pk=review.pk)):
        advice = "A manager can lift it, after giving them as many as fit."
        return f"What {person} has already fills today’s cap of {team.daily_cap} in {team}. {advice}"
    return ""


def is_held_back_by_cap(person: Person, among: Sequence[Allowance], now: datetime) -> bool:
    """Whether lifting one of these caps would change anything: it is spent, or what is assigned to them fills it."""
    return any(_is_filled(each, _unclaimed(person, each.team, now)) for each in among if not each.is_lifted)


def _unclaimed(person: Person, team: Team, now: datetime) -> QuerySet[Review]:
    """What is assigned to the person in this team, and not yet counted as in their hand."""
    held = live_claims(now).filter(person=person).values("review")
    return Review.objects.filter(assignee=person, team=team, status=ReviewStatus.OPEN).exclude(pk__in=held)


def _is_filled(allowance: Allowance, assigned: QuerySet[Review]) -> bool:
    return allowance.used + assigned.count() >= (allowance.team.daily_cap or 0)

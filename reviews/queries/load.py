"""How much a reviewer has done today, against their teams' daily caps."""

from dataclasses import dataclass
from datetime import date, datetime, time

from ..domain.roles import Role
from ..models import CapLift, Person, Team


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
        return f"You have reached today’s cap of {self.team.daily_cap} reviews in {self.team}. A manager can lift it."


def allowances(person: Person, now: datetime) -> list[Allowance]:
    """One for each of a reviewer's teams that has a cap. The day is the team's own."""
    found = []
    for team in person.own_teams if person.role == Role.REVIEWER else ():
        if team.daily_cap:
            zone = team.calendar.zone
            day = now.astimezone(zone).date()
            decided = person.decisions.filter(review__team=team, decided_at__gte=datetime.combine(day, time(), zone))
            held = person.claims.filter(review__team=team, ended_at=None, expires_at__gt=now)
            is_lifted = CapLift.objects.filter(person=person, team=team, day=day).exists()
            # Held first: a decision that commits in between is then counted twice, and not never.
            found.append(Allowance(team, day, held.count() + decided.count(), is_lifted))
    return found


def spent(person: Person, now: datetime) -> list[Allowance]:
    return [allowance for allowance in allowances(person, now) if allowance.is_spent]

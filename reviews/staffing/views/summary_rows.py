"""The rows of the summary's two tables, as its page shows them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...core.rates import Rate
from ...models import StaffingTotal
from ...queue.queries.console import AGES
from ..queries.figures import within_deadline
from ..waits import wait_in_words


@dataclass(frozen=True)
class Wait:
    median: str
    p90: str


@dataclass(frozen=True)
class SummaryRow:
    total: StaffingTotal

    @property
    def is_whole_team(self) -> bool:
        return not (self.total.agent_id or self.total.person_id)

    @property
    def name(self) -> str:
        return str(self.total.agent or self.total.person or self.total.team)

    @property
    def hours_query(self) -> str:
        """What narrows the page of hours to this row."""
        query = f"team={self.total.team_id}&days={self.total.days}"
        if self.total.agent_id:
            return f"{query}&only=agent:{self.total.agent_id}"
        if self.total.person_id:
            return f"{query}&only=person:{self.total.person_id}"
        return query

    @property
    def met(self) -> Rate:
        return within_deadline(self.total)

    @property
    def to_claim(self) -> Wait | None:
        return _wait(self.total.claim_median, self.total.claim_p90)

    @property
    def to_decision(self) -> Wait | None:
        return _wait(self.total.decision_median, self.total.decision_p90)

    @property
    def ages(self) -> dict[str, int]:
        return dict(zip(AGES, self.total.ages, strict=True))


def under_their_teams(teams: Sequence[StaffingTotal], parts: Sequence[StaffingTotal]) -> list[SummaryRow]:
    """Each team's row, followed by those of its agents or people."""
    rows = []
    for team in teams:
        rows.append(SummaryRow(team))
        rows += [SummaryRow(part) for part in parts if part.team_id == team.team_id]
    return rows


def _wait(median: int | None, p90: int | None) -> Wait | None:
    if median is None or p90 is None:
        return None
    return Wait(wait_in_words(median), wait_in_words(p90))

"""The judges that a person may see, and what their pages show."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count

from ...core.access import own_agents, require, reviews_for
from ...domain.errors import NotVisible
from ...domain.roles import DECIDERS, STAFF
from ...models import Agent, Judge, JudgeRating, Person, Policy, Review, ScoreStatus
from ...rules.facts import Fact
from .trust import COUNTS_FOR, pair_in, trust_of

_MISSES_LISTED = 5
_SMALLEST_MISS = 2
_REPLIES_TO_WORRY = 5


def agents_for(viewer: Person) -> list[Agent]:
    """The agents whose judges the viewer may see: their teams' or, for an admin or an auditor, all."""
    require(viewer, STAFF)
    return own_agents(viewer) if viewer.role in DECIDERS else list(Agent.objects.all())


def find_agent_for(agent_id: UUID, viewer: Person) -> Agent:
    for agent in agents_for(viewer):
        if agent.pk == agent_id:
            return agent
    raise NotVisible("There is no such agent, or it is not yours to see.")


def judge_of(agent: Agent) -> Judge | None:
    return agent.judges.filter(is_current=True).first()


def current_judge(agent_id: UUID, viewer: Person) -> Judge:
    if judge := judge_of(find_agent_for(agent_id, viewer)):
        return judge
    raise NotVisible("This agent has no judge.")


def outcomes(judge: Judge, *, now: datetime) -> dict[str, int]:
    """How many of the proposals that it was lately asked about ended in each status."""
    return dict(judge.scores.filter(asked_at__gt=now - COUNTS_FOR).values_list("status").annotate(Count("pk")))


@dataclass(frozen=True)
class Miss:
    review: Review
    rows: list[tuple[str, int, int]]
    """Each criterion on which they are far apart, with the judge's score and the person's rating."""


def worst_misses(ratings: Sequence[JudgeRating], viewer: Person) -> list[Miss]:
    """Where the judge was furthest from people, among the viewer's reviews. Note that the viewer has seen them."""
    rows = reviews_for(viewer).defer("frozen", "amended").filter(pk__in=[each.score.review_id for each in ratings])
    visible = {review.pk: review for review in rows}
    misses = []
    for rating in sorted(ratings, key=lambda each: -pair_in(each).miss):
        compared = [(name, score, rating.ratings[name]) for name, score in rating.score.scores.items()]
        apart = [(name, score, given) for name, score, given in compared if abs(score - given) >= _SMALLEST_MISS]
        if apart and rating.score.review_id in visible:
            misses.append(Miss(visible[rating.score.review_id], apart))
    return misses[:_MISSES_LISTED]


def idle_rules(policy: Policy, *, now: datetime) -> list[tuple[int, str]]:
    """The policy's rules that read a score and can do nothing today, each with its number and the reason."""
    numbered = [(number, rule) for number, rule in enumerate(policy.terms.rules, 1) if rule.reads_scores]
    if not numbered:
        return []
    judge = judge_of(policy.agent)
    if judge is None:
        return [(number, "It does nothing, since this agent has no judge.") for number, _ in numbered]
    known = {name.casefold() for name in judge.names}
    is_acting = judge.is_on and trust_of(judge, now=now).is_trusted
    found = []
    for number, rule in numbered:
        unknown = [
            each.argument for each in rule.when if each.fact is Fact.SCORE and each.argument.casefold() not in known
        ]
        if unknown:
            found.append((number, f"It does nothing, since the judge has no criterion “{unknown[0]}”."))
        elif not is_acting:
            found.append((number, "It does nothing until the judge is on and trusted."))
    return found


def has_stopped_scoring(judge: Judge) -> bool:
    """Whether none of its latest few replies was a score."""
    latest = list(
        judge.scores.exclude(status=ScoreStatus.ASKING)
        .order_by("-pk")
        .values_list("status", flat=True)[:_REPLIES_TO_WORRY]
    )
    return len(latest) == _REPLIES_TO_WORRY and ScoreStatus.SCORED not in latest

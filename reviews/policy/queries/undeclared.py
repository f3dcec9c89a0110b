"""The actions whose amount an admin has yet to declare, and what the admin needs in order to answer."""

from collections import Counter
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, QuerySet

from ...core.access import get_visible, require
from ...domain.roles import ADMINS
from ...domain.values import as_text
from ...domain.words import shorten
from ...models import Agent, Limit, Person, Review, ReviewStatus
from ...models.review import AmountQuestion
from ...rules.amount_suggestions import Suggestion, currency_arguments, suggest
from ...rules.numbers import Leaf, leaves_of, numbers_of
from ...rules.valuation import AmountSource, action_key, action_name, arguments_of

_MOST_LISTED = 20
_MOST_EXAMPLES = 10
_MOST_CHOICES = 100


@dataclass(frozen=True)
class Undeclared:
    agent: Agent
    action: str
    review_id: UUID
    """A review of the action, by which its page is found."""
    waiting: int
    """How many open reviews nobody can approve because of it."""


@dataclass(frozen=True)
class Choice:
    argument: str
    example: str
    """Empty if the admin may not see the review that it comes from."""


@dataclass(frozen=True)
class Question:
    about: Undeclared
    choices: list[Choice]
    currency_arguments: list[str]
    suggestion: Suggestion | None
    in_force: AmountSource | None
    in_draft: AmountSource | None


def _undeclared() -> QuerySet[Review]:
    return Review.objects.filter(status=ReviewStatus.OPEN, probe_for=None).exclude(undeclared="")


def _blocked() -> QuerySet[Review]:
    return _undeclared().filter(team__in=Limit.objects.values("team"))


def _first_of_each_action(rows: QuerySet[Review]) -> list[tuple[UUID, str, UUID]]:
    firsts = rows.order_by("agent_id", "undeclared", "number").distinct("agent_id", "undeclared")
    return list(firsts.values_list("agent", "undeclared", "pk"))


def _readable() -> QuerySet[Review]:
    rows = Review.objects.filter(probe_for=None, frozen__isnull=False)
    return rows.select_related("agent__policy", "pause").defer("search", "pause__payload")


def undeclared_actions(viewer: Person) -> list[Undeclared]:
    """The actions with no declared amount that an open review has, or that admins have been asked about."""
    require(viewer, ADMINS)
    counts = _blocked().values_list("agent", "undeclared").annotate(count=Count("*"))
    waiting = {(agent_id, key): count for agent_id, key, count in counts}
    examples = [  # The most pressing come first, since only so many are listed.
        *_first_of_each_action(_blocked()),
        *AmountQuestion.objects.values_list("agent", "action_key", "review"),
        *_first_of_each_action(_undeclared()),
    ]
    chosen: dict[tuple[UUID, str], UUID] = {}
    for agent_id, key, review_id in examples:
        chosen.setdefault((agent_id, key), review_id)
    counted = {review_id: waiting.get(action, 0) for action, review_id in chosen.items()}
    reviews = _readable().filter(pk__in=list(counted)[:_MOST_LISTED]).order_by("number")
    return [Undeclared(review.agent, action_name(review.asked), review.pk, counted[review.pk]) for review in reviews]


def question_about(review_id: UUID, viewer: Person) -> Question | None:
    """The question about this review's action. None if it has no action, states its amount, or has been erased."""
    require(viewer, ADMINS)
    review = get_visible(Review.objects.filter(probe_for=None).select_related("agent__policy", "pause"), review_id)
    name = action_name(review.asked) if review.frozen else ""
    if not name or review.asked.amount:
        return None
    alike = {"agent": review.agent_id, "undeclared": action_key(name)}
    recent = _readable().filter(status=ReviewStatus.OPEN, **alike).order_by("-number")[:_MOST_EXAMPLES]
    numbers, choices = _choices([review, *recent], viewer)
    args = arguments_of(review.asked)
    currencies = Counter(Limit.objects.filter(team=review.team_id).values_list("currency", flat=True))
    current = review.agent.policy
    draft = review.agent.policies.filter(number=None).first()
    return Question(
        about=Undeclared(review.agent, name, review.pk, _blocked().filter(**alike).count()),
        choices=choices,
        currency_arguments=currency_arguments(args),
        suggestion=suggest(numbers, args, [code for code, _ in currencies.most_common()]),
        in_force=current.terms.amount_source(name) if current else None,
        in_draft=draft.terms.amount_source(name) if draft else None,
    )


def _choices(reviews: list[Review], viewer: Person) -> tuple[list[Leaf], list[Choice]]:
    """One number for each argument of these reviews, and the choices that the admin is shown for them."""
    numbers: dict[str, Leaf] = {}
    choices = []
    for review in reviews:
        args = arguments_of(review.asked)
        # With no number of the agent's own, it was an edit that brought one in, and any argument could hold it.
        for leaf in numbers_of(args) or leaves_of(args):
            if leaf.path not in numbers and len(numbers) < _MOST_CHOICES:
                numbers[leaf.path] = leaf
                may_see = review.team_id in viewer.team_ids
                choices.append(Choice(leaf.path, shorten(as_text(leaf.value), 60) if may_see else ""))
    return list(numbers.values()), choices

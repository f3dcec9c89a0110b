"""Asking the admins which argument of an action is its amount, once for each agent and action."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from ..core.responsibility import admins_besides
from ..models import Review, ReviewStatus, Team
from ..models.review import AmountQuestion
from ..notifications.events import Event
from ..notifications.notify import announce, clear_notifications


def ask_about_amount(review: Review, key: str, *, now: datetime) -> None:
    """Ask the admins about the action with this key. The message leaves out its name, which is the agent's text."""
    if review.is_probe:  # It is made up.
        return
    question, is_new = AmountQuestion.objects.get_or_create(
        agent_id=review.agent_id, action_key=key, defaults={"review_id": review.pk, "asked_at": now}
    )
    if is_new:
        text = f"An action of {review.agent} has a number that may be money. Say which argument is its amount, if any."
        announce(Event.CONTROL_CHANGED, text, about=question.get_absolute_url(), people=admins_besides(), now=now)


def ask_if_limited(review: Review, *, now: datetime) -> None:
    """Ask if the review has an undeclared number, and its team sets limits."""
    if review.undeclared and review.team.limits.exists():
        ask_about_amount(review, review.undeclared, now=now)


def ask_about_open_reviews(team: Team, *, now: datetime) -> None:
    """Ask about the open reviews of a team that may just have been given its first limit."""
    rows = Review.objects.filter(team=team, status=ReviewStatus.OPEN, probe_for=None).exclude(undeclared="")
    for review in rows.order_by("agent_id", "undeclared", "number").distinct("agent_id", "undeclared"):
        ask_if_limited(review, now=now)


def close_questions(agent_id: UUID, keys: Collection[str], *, now: datetime) -> None:
    for question in AmountQuestion.objects.filter(agent=agent_id, action_key__in=keys):
        clear_notifications(question.get_absolute_url(), now=now)
        question.delete()

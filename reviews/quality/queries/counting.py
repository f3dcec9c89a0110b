"""Counting one day's decisions into the rows that the dashboards add up."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from ...controls.queries import OVERRIDES
from ...core.days import midnight_of
from ...domain.proposals import DecisionType
from ...domain.routes import Verdict
from ...models import BlindView, DayFigures, DecidedBy, Decision, LookStatus, Receipt, ReceiptKind

QUICK_SECONDS = 10
KEYS = ("team_id", "person_id", "agent_id", "policy_id", "rule", "route_version")

_COLUMNS = (
    *("person", "type", "is_final", "seconds", "reason", "edited", "failed_checks", "second_look__status", "review"),
    *("review__team", "review__agent", "review__policy", "review__rule", "review__route_version", "review__verdict"),
    *("review__result", "review__decided_by", "review__closed_at", "review__due_at"),
    *("is_followed", "is_followed_by_own", "is_in_doubt"),
)
_VIEWS = {True: "blind_agreed", False: "blind_differed", None: "blind_unsure"}


def decided_on(day: date) -> QuerySet[Decision]:
    return Decision.objects.filter(
        decided_at__gte=midnight_of(day), decided_at__lt=midnight_of(day + timedelta(days=1))
    )


def count_day(day: date) -> list[DayFigures]:
    counts: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
    objections: dict[tuple[Any, ...], dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    times: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
    views: dict[Any, dict[Any, bool | None]] = defaultdict(dict)
    given = BlindView.objects.filter(review__in=decided_on(day).values("review")).exclude(view="")
    for review_id, person_id, agrees in given.values_list("review", "person", "agrees"):
        views[review_id][person_id] = agrees
    for row in _decisions(day):
        seen = views.get(row.review, {})
        shared = _of_decision(row, seen) | _of_closing(row)
        for key in _keys(row):
            counts[key].update(shared | _of_review(row, seen, is_personal=key[1] is not None))
            if row.person:
                times[key][str(rounded_seconds(row.seconds))] += 1
            for kind, text in _objections(row):
                objections[key][kind][text] += 1
    return [
        DayFigures(
            day=day, **dict(zip(KEYS, key, strict=True)), **found, times=times[key], objections=objections.get(key)
        )
        for key, found in counts.items()
    ]


def rounded_seconds(seconds: int) -> int:
    """Round a time down as the pages do: to the minute from two minutes, and to the hour from one, up to twelve."""
    if seconds < 120:
        return seconds
    if seconds < 3600:
        return seconds // 60 * 60
    return min(seconds // 3600, 12) * 3600


def _decisions(day: date) -> Iterator[Any]:
    later = Decision.objects.filter(review=OuterRef("review"), receipt__sequence__gt=OuterRef("receipt__sequence"))
    doubts = Receipt.objects.filter(review=OuterRef("review"), kind=ReceiptKind.OUTCOME)
    rows = decided_on(day).filter(review__probe_for=None)
    return iter(
        rows.annotate(
            is_followed=Exists(later),
            is_followed_by_own=Exists(later.filter(person=OuterRef("person"))),
            is_in_doubt=Exists(doubts.filter(result__in=["unknown", "mismatch"])),
        ).values_list(*_COLUMNS, named=True)
    )


def _keys(row: Any) -> list[tuple[Any, ...]]:
    rule = (row.review__agent, row.review__policy, row.review__rule, row.review__route_version)
    personal = [(row.review__team, row.person, *each) for each in (rule, (None, None, None, ""))]
    return [(row.review__team, None, *rule), *(personal if row.person else ())]


def _of_review(row: Any, views: dict[Any, bool | None], *, is_personal: bool) -> dict[str, int]:
    """What a review adds to the counts, at its last decision.

    A blind view counts even if someone else decided the review: those who differ are likelier to escalate.
    """
    if row.is_followed_by_own if is_personal else row.is_followed:
        return {}
    verdicts = Counter(_VIEWS[agrees] for person, agrees in views.items() if not is_personal or person == row.person)
    return {"volume": int(is_personal or row.is_final), "unknown": int(row.is_in_doubt), **verdicts}


def _of_decision(row: Any, views: dict[Any, bool | None]) -> dict[str, int]:
    is_judged = row.person is not None
    look = row.second_look__status
    is_approved = is_judged and row.type == DecisionType.APPROVE
    saw_proposal = is_judged and row.person not in views and row.type != DecisionType.RESPOND
    had_differed = views.get(row.person) is False
    holds = {
        "automatic": not is_judged and row.review__decided_by == DecidedBy.RULE,
        "judged": is_judged,
        "overridden": is_judged and row.type in OVERRIDES,
        "approved": is_approved,
        "quick": is_approved and row.seconds < QUICK_SECONDS,
        "sighted": saw_proposal,
        "sighted_approved": saw_proposal and is_approved,
        "differed": had_differed,
        "swayed": had_differed and is_approved,
        "looked": look not in (None, LookStatus.WAITING),
        "stood": look in (LookStatus.AGREED, LookStatus.UPHELD),
    }
    return _ones(holds)


def _of_closing(row: Any) -> dict[str, int]:
    if not row.is_final or row.review__decided_by == DecidedBy.RULE:
        return {}
    by_people = row.review__decided_by == DecidedBy.PEOPLE
    result = row.review__result
    is_compared = by_people and row.review__verdict != Verdict.ALLOW
    is_routed = by_people and row.review__verdict == Verdict.REVIEW and result != DecisionType.RESPOND
    return _ones(
        {
            "closed": True,
            "on_time": by_people and row.review__closed_at <= row.review__due_at,
            "compared": is_compared,
            "compared_overridden": is_compared and result in OVERRIDES,
            "routed": is_routed,
            "routed_approved": is_routed and result == DecisionType.APPROVE,
        }
    )


def _ones(conditions: dict[str, bool]) -> dict[str, int]:
    return {name: 1 for name, holds in conditions.items() if holds}


def _objections(row: Any) -> Iterator[tuple[str, str]]:
    if row.person and row.type in OVERRIDES:
        yield "reasons", row.reason
    yield from (("edited", name) for name in row.edited)
    yield from (("failed_checks", text) for text in row.failed_checks)

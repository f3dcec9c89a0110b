"""Showing which recent cases a rule matches, while it is being written."""

from typing import Any

from ...domain.routes import Verdict
from ...models import Policy
from ...rules.facts import Fact
from ...rules.terms import MAX_CONDITIONS, Rule
from ...web.pages import Request
from ..queries.recent import try_rule
from .forms import items_of


def trial_of(request: Request, policy: Policy, number: int | None, rows: Any, before: Rule | None) -> dict[str, object]:
    """The context for `policy/trial.html`. Rows that are still incomplete are left out, and named."""
    faults: list[str] = []
    conditions = list(before.when) if before else []
    then = before.then if before else Verdict.REVIEW
    if rows.is_bound:
        rows.is_valid()
        conditions = items_of(rows)[:MAX_CONDITIONS]
        faults = [_fault(place, row) for place, row in enumerate(rows, 1) if row.errors]
        then = next((each for each in Verdict if each == request.POST.get("then")), Verdict.REVIEW)
    if not conditions:
        return {"unfinished": faults}
    if then is not Verdict.REVIEW and any(each.fact is Fact.SCORE for each in conditions):
        return {"unfinished": [*faults, "A rule that reads the judge’s score must say review."]}
    rule = Rule.model_construct(when=tuple(conditions), then=then)  # Unchecked, since it has none of its terms yet.
    trial = try_rule(rule, terms=policy.terms, number=number, agent=policy.agent, viewer=request.user)
    return {"unfinished": faults, "trial": trial, "rule": rule}


def _fault(place: int, row: Any) -> str:
    errors = [error for each in row.errors.as_data().values() for error in each]
    if any(error.code == "required" for error in errors):
        return f"Condition {place} is not finished."
    return f"Condition {place}: {errors[0].messages[0]}"

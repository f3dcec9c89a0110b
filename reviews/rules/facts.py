"""The facts that a condition can test, and the operators that each takes.

To add an operator:

1. Add it to `Operator`. Policies store its value, and the rule editor shows that with spaces for underscores.
2. List it in `OPERATORS` under each fact that takes it.
3. Say how it tests. One that compares sizes goes in `ORDERINGS`. Any other is tested as "is" unless you give it a
   branch in `Condition._results` in conditions.py, or put it in `LISTS` or `NEGATIVES`.
4. Check how phrases.py words it, and that `_samples` in mistakes.py has values that pass and fail it.
   If it bounds an amount, add it to `_FLOORS` or `_CEILINGS` in thresholds.py.
5. Give it a row in `OPERATOR_EXAMPLES`, in tests/rules/test_rules.py.
"""

import operator
from collections.abc import Callable
from enum import StrEnum
from typing import Any, get_args

from ..domain.proposals import RiskName


class Fact(StrEnum):
    ACTION = "action"
    ARGUMENT = "argument"
    AMOUNT = "amount"
    CURRENCY = "currency"
    TOTAL = "total"
    COUNTERPARTY_TOTAL = "counterparty_total"
    MARK = "mark"
    DUPLICATE = "duplicate"
    FIRST_TIME = "first_time"
    RISK = "risk"
    CONFIDENCE = "confidence"
    SIGNALS = "signals"
    SCORE = "score"


class Operator(StrEnum):
    IS = "is"
    IS_NOT = "is_not"
    ONE_OF = "is_one_of"
    NONE_OF = "is_none_of"
    CONTAINS = "contains"
    LACKS = "does_not_contain"
    MATCHES = "matches"
    MISMATCHES = "does_not_match"
    BELOW = "is_below"
    AT_MOST = "is_at_most"
    AT_LEAST = "is_at_least"
    ABOVE = "is_above"
    INCLUDE = "include"
    EXCLUDE = "do_not_include"


ORDERINGS: dict[Operator, Callable[[Any, Any], bool]] = {
    Operator.BELOW: operator.lt,
    Operator.AT_MOST: operator.le,
    Operator.AT_LEAST: operator.ge,
    Operator.ABOVE: operator.gt,
}
EQUALITIES = (Operator.IS, Operator.IS_NOT, Operator.ONE_OF, Operator.NONE_OF)
SEARCHES = (Operator.CONTAINS, Operator.LACKS, Operator.MATCHES, Operator.MISMATCHES)
LISTS = (Operator.ONE_OF, Operator.NONE_OF)
"""Their value is split at commas."""
NEGATIVES = (Operator.IS_NOT, Operator.NONE_OF, Operator.EXCLUDE, Operator.LACKS, Operator.MISMATCHES)
"""They hold when nothing matches."""

SCALE = range(1, 6)
"""What a judge, or a person, can give on one criterion. The highest is the best."""
WITH_AN_ARGUMENT = (Fact.ARGUMENT, Fact.MARK, Fact.SCORE)
TOTALS = (Fact.TOTAL, Fact.COUNTERPARTY_TOTAL)
MONEY = (Fact.AMOUNT, *TOTALS)
YES_OR_NO = (Fact.DUPLICATE, Fact.FIRST_TIME)
HISTORY = (*TOTALS, *YES_OR_NO)
"""They are read from other reviews."""

OPERATORS: dict[Fact, tuple[Operator, ...]] = {
    Fact.ACTION: EQUALITIES,
    Fact.ARGUMENT: (*EQUALITIES, *SEARCHES, *ORDERINGS),
    Fact.CURRENCY: EQUALITIES,
    Fact.MARK: EQUALITIES,
    Fact.RISK: (*EQUALITIES, *ORDERINGS),
    Fact.CONFIDENCE: tuple(ORDERINGS),
    Fact.SCORE: tuple(ORDERINGS),
    Fact.SIGNALS: (Operator.INCLUDE, Operator.EXCLUDE),
    **dict.fromkeys(MONEY, tuple(ORDERINGS)),
    **dict.fromkeys(YES_OR_NO, (Operator.IS,)),
}
RISKS: tuple[str, ...] = get_args(RiskName)[::-1]  # Lowest first.


def wording(name: Operator) -> str:
    return name.replace("_", " ")

"""A rule's conditions. Each tests one fact of a proposal, and is true, false, or None if it cannot be told.

To add an operator:

1. Add it to `Operator`. Policies store its value, and the rule editor shows that with spaces for underscores.
2. List it in `OPERATORS` under each fact that takes it.
3. Say how it tests. One that compares sizes goes in `ORDERINGS` and `_AMOUNT_WORDS`. Any other is tested as "is"
   unless you give it a branch in `Condition.holds`, or put it in `_LISTS` or `_NEGATIVES`.
4. Check how `Condition.phrase` words it, and that `_samples` in mistakes.py has values that pass and fail it.
   If it bounds an amount, add it to `_FLOORS` or `_CEILINGS` in thresholds.py.
5. Give it a row in `OPERATOR_EXAMPLES`, in tests/rules/test_rules.py.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from typing import Any, Self, get_args

from pydantic import ConfigDict, Field, model_validator

from ..domain.amounts import check_currency, in_minor_units, parse_money, parse_number, short_money
from ..domain.mappings import MISSING
from ..domain.proposals import Frozen, Proposal, RiskName
from ..domain.values import Json, as_text
from ..domain.words import listed
from .numbers import number_in
from .valuation import argument_in


class Fact(StrEnum):
    ACTION = "action"
    AMOUNT = "amount"
    CURRENCY = "currency"
    RISK = "risk"
    CONFIDENCE = "confidence"
    SIGNALS = "signals"
    ARGUMENT = "argument"


class Operator(StrEnum):
    IS = "is"
    IS_NOT = "is_not"
    ONE_OF = "is_one_of"
    NONE_OF = "is_none_of"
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
_AMOUNT_WORDS = {Operator.BELOW: "under", Operator.AT_MOST: "up to", Operator.AT_LEAST: "from", Operator.ABOVE: "over"}
_MATCHES = (Operator.IS, Operator.IS_NOT, Operator.ONE_OF, Operator.NONE_OF)
_LISTS = (Operator.ONE_OF, Operator.NONE_OF)  # Their value is split at commas.
_NEGATIVES = (Operator.IS_NOT, Operator.NONE_OF, Operator.EXCLUDE)  # They hold when nothing matches.
OPERATORS: dict[Fact, tuple[Operator, ...]] = {
    Fact.ACTION: _MATCHES,
    Fact.AMOUNT: tuple(ORDERINGS),
    Fact.CURRENCY: _MATCHES,
    Fact.RISK: (*_MATCHES, *ORDERINGS),
    Fact.CONFIDENCE: tuple(ORDERINGS),
    Fact.SIGNALS: (Operator.INCLUDE, Operator.EXCLUDE),
    Fact.ARGUMENT: (*_MATCHES, *ORDERINGS),
}
_LONGEST_VALUE = 10_000
RISKS: tuple[str, ...] = get_args(RiskName)[::-1]  # Lowest first.


class Condition(Frozen):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    fact: Fact
    argument: str = Field(default="", max_length=200)
    operator: Operator
    value: str = Field(min_length=1)
    """As text: a list has commas, and an amount has its currency."""

    @model_validator(mode="after")
    def _check_and_normalise(self) -> Self:
        if self.operator not in OPERATORS[self.fact]:
            known = listed(f"“{wording(each)}”" for each in OPERATORS[self.fact])
            raise ValueError(f"{self.fact} takes {known}, not “{wording(self.operator)}”")
        if bool(self.argument) != (self.fact is Fact.ARGUMENT):
            raise ValueError("name an argument when, and only when, the fact is “argument”")
        if not self.items:
            raise ValueError("the list is empty")
        object.__setattr__(self, "value", ", ".join(map(self._normalised, self.items)))
        if len(self.value) > _LONGEST_VALUE:
            raise ValueError(f"the value is longer than {_LONGEST_VALUE:,} characters; split it between rules")
        return self

    def _normalised(self, text: str) -> str:
        if self.fact is Fact.AMOUNT:
            amount, currency = parse_money(text)
            return f"{in_minor_units(amount, currency):f} {currency}"
        if self.fact is Fact.CURRENCY:
            return check_currency(text.upper())
        if self.fact is Fact.RISK:
            if text.lower() not in RISKS:
                raise ValueError(f"risk is {listed(RISKS)}")
            return text.lower()
        if self.fact is Fact.CONFIDENCE:
            share = parse_number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
            if not 0 <= share <= 1:
                raise ValueError("confidence is from 0 to 1, or a percentage such as 90%")
            return f"{share:f}"
        return f"{parse_number(text):f}" if self.operator in ORDERINGS else text

    @property
    def items(self) -> tuple[str, ...]:
        return _split(self.value) if self.operator in _LISTS else (self.value,)

    @property
    def money(self) -> tuple[Decimal, str]:
        amount, currency = self.value.split()
        return Decimal(amount), currency

    def holds(self, proposal: Proposal) -> bool | None:
        found = self._fact_in(proposal)
        if found is MISSING:
            return None
        if self.operator in ORDERINGS:
            return self._compare(found)
        matched = self._match(found)
        if matched is None:
            return None
        return not matched if self.operator in _NEGATIVES else matched

    def _fact_in(self, proposal: Proposal) -> Json:
        action = proposal.action
        amount = proposal.amount
        if self.fact is Fact.ACTION:
            return action.name if action else ""
        if self.fact is Fact.ARGUMENT:
            return argument_in(action.args, self.argument) if action else MISSING
        if self.fact is Fact.AMOUNT:
            return amount.value if amount and amount.value > 0 and amount.currency == self.money[1] else MISSING
        if self.fact is Fact.CURRENCY:
            return amount.currency if amount else MISSING
        found = getattr(proposal, self.fact)
        return MISSING if found is None else found

    def _compare(self, found: Json) -> bool | None:
        compare = ORDERINGS[self.operator]
        if self.fact is Fact.RISK:
            return compare(RISKS.index(found), RISKS.index(self.value))
        if self.fact is Fact.AMOUNT:
            return compare(found, self.money[0])
        number = number_in(found)
        return None if number is None else compare(number, Decimal(self.value))

    def _match(self, found: Json) -> bool | None:
        if self.fact is Fact.ACTION:
            return found in self.items
        given = found if self.fact is Fact.SIGNALS else [found]
        results = [_matcher(self.items).matches(each) for each in given]
        if True in results:
            return True
        return None if None in results else False

    def doubt(self, proposal: Proposal) -> str:
        """Why the condition cannot be told for this proposal, in words that follow "Rule 2 "."""
        if self.fact is Fact.AMOUNT and (amount := proposal.amount):
            odd = "is not positive" if amount.value <= 0 else f"is in {amount.currency}"
            return f"tests an amount in {self.money[1]}, and this one {odd}"
        name = f"the argument “{self.argument}”" if self.argument else f"the {self.fact}"
        if self._fact_in(proposal) is MISSING:
            return f"tests {name}, which this request lacks"
        return f"tests {name}, and this request’s cannot safely be compared"

    @property
    def phrase(self) -> str:
        """The condition in words that follow an action's name, such as "up to £50"."""
        items = listed(self.items)
        verb = wording(self.operator)
        quoted = listed(f"“{item}”" for item in self.items)
        is_negative = self.operator in _NEGATIVES
        match self.fact:
            case Fact.ACTION if is_negative:
                return f"other than {quoted}"
            case Fact.AMOUNT:
                return f"{_AMOUNT_WORDS[self.operator]} {short_money(*self.money)}"
            case Fact.CURRENCY:
                return f"not in {items}" if is_negative else f"in {items}"
            case Fact.RISK if self.operator in _MATCHES:
                return f"not at {items} risk" if is_negative else f"at {items} risk"
            case Fact.RISK:
                return f"with risk {verb.removeprefix('is ')} {items}"
            case Fact.CONFIDENCE:
                return f"with confidence {verb.removeprefix('is ')} {(Decimal(self.value) * 100).normalize():f}%"
            case Fact.SIGNALS:
                return f"without the signal {items}" if is_negative else f"with the signal {items}"
        if self.operator in _MATCHES:
            verb = "is not" if is_negative else "is"
            items = quoted
        return f"whose {self.argument or self.fact} {verb} {items}"


def wording(name: Operator) -> str:
    return name.replace("_", " ")


@lru_cache(maxsize=1024)
def _split(value: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in value.split(",") if part.strip())


def _loosely(text: str) -> object:
    number = number_in(text)
    return " ".join(text.casefold().split()) if number is None else number


@dataclass(frozen=True)
class _Matcher:
    exact: frozenset[str]
    loose: frozenset[object]
    are_numbers: bool

    def matches(self, found: Json) -> bool | None:
        """Whether a value is one of the items. None for a near miss, such as “Acme ”, lest it slip past a deny."""
        if isinstance(found, bool):
            is_match = as_text(found) in self.loose
            is_doubtful = not self.loose <= {"true", "false"}
        elif isinstance(found, int | float):
            is_match = number_in(found) in self.loose
            is_doubtful = not self.are_numbers
        elif isinstance(found, str):
            is_match = found in self.exact
            is_doubtful = _loosely(found.strip()) in self.loose
        else:
            return None
        return None if is_doubtful and not is_match else is_match


@lru_cache(maxsize=1024)
def _matcher(items: tuple[str, ...]) -> _Matcher:
    loose = frozenset(map(_loosely, items))
    return _Matcher(frozenset(items), loose, all(isinstance(item, Decimal) for item in loose))

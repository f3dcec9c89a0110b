"""A condition in words that follow an action's name, such as "up to £50"."""

from decimal import Decimal

from ..domain.amounts import short_money
from ..domain.durations import by_the_clock
from ..domain.words import listed
from .conditions import Condition
from .facts import EQUALITIES, NEGATIVES, ORDERINGS, Fact, Operator, wording
from .findings import MARK_WORDS

_AMOUNT_WORDS = {Operator.BELOW: "under", Operator.AT_MOST: "up to", Operator.AT_LEAST: "from", Operator.ABOVE: "over"}
_YES_AND_NO = {
    Fact.DUPLICATE: ("that may be a duplicate", "with no duplicate"),
    Fact.FIRST_TIME: ("for a new counterparty", "for a known counterparty"),
}


def phrase_of(condition: Condition) -> str:
    fact = condition.fact
    if fact in _YES_AND_NO:
        yes, no = _YES_AND_NO[fact]
        return yes if condition.value == "true" else no
    if fact is Fact.MARK:
        return _of_mark(condition)
    if fact is Fact.SCORE:
        bound = wording(condition.operator).removeprefix("is ")
        return f"that the judge scores {bound} {condition.value} for “{condition.argument}”"
    if condition.period_minutes:
        whose = "counterparty" if fact is Fact.COUNTERPARTY_TOTAL else "subject"
        return f"with a total {_of_money(condition)} for one {whose} in {by_the_clock(condition.period_minutes)}"
    return _of_proposal(condition)


def _of_money(condition: Condition) -> str:
    return f"{_AMOUNT_WORDS[condition.operator]} {short_money(*condition.money)}"


def _of_mark(condition: Condition) -> str:
    marks = listed(MARK_WORDS[item] for item in condition.items)
    if condition.operator in NEGATIVES:
        return f"unless {f'its {condition.argument}' if condition.argument else 'every argument'} {marks}"
    return f"whose {condition.argument} {marks}" if condition.argument else f"with an argument that {marks}"


def _of_proposal(condition: Condition) -> str:
    items = listed(condition.items)
    verb = wording(condition.operator)
    quoted = listed(f"“{item}”" for item in condition.items)
    is_negative = condition.operator in NEGATIVES
    match condition.fact:
        case Fact.ACTION if is_negative:
            return f"other than {quoted}"
        case Fact.AMOUNT:
            return _of_money(condition)
        case Fact.CURRENCY:
            return f"not in {items}" if is_negative else f"in {items}"
        case Fact.RISK if condition.operator in EQUALITIES:
            return f"not at {items} risk" if is_negative else f"at {items} risk"
        case Fact.RISK:
            return f"with risk {verb.removeprefix('is ')} {items}"
        case Fact.CONFIDENCE:
            return f"with confidence {verb.removeprefix('is ')} {(Decimal(condition.value) * 100).normalize():f}%"
        case Fact.SIGNALS:
            return f"without the signal {items}" if is_negative else f"with the signal {items}"
    if condition.operator in EQUALITIES:
        verb = "is not" if is_negative else "is"
    return f"whose {condition.argument or condition.fact} {verb} {items if condition.operator in ORDERINGS else quoted}"

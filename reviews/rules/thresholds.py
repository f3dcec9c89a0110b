"""A policy's rules as they would be with a higher threshold, so that fewer of one rule's cases go to people."""

from collections.abc import Sequence

from ..domain.routes import Verdict
from .conditions import Condition
from .facts import Fact, Operator
from .terms import Rule, Terms

_FLOORS = (Operator.ABOVE, Operator.AT_LEAST)
_CEILINGS = (Operator.BELOW, Operator.AT_MOST)


def loosened(terms: Terms, number: int, amount: str, actions: Sequence[str] = ()) -> list[Rule]:
    """The rules with a higher threshold for review rule `number`, or with 0 for what no rule matches.

    A review rule that starts at an amount starts at `amount`. Failing that, the nearest allow rule that ends at an
    amount ends there. Failing that, a new rule allows these cases, up to `amount` unless it is empty.
    `actions` are those that the agent is known to propose, to which a rule for anything else is kept.
    """
    rules = list(terms.rules)
    place = number - 1 if number else len(rules)
    movable = [(index, _CEILINGS) for index in reversed(range(place)) if rules[index].then is Verdict.ALLOW]
    if number:
        movable.insert(0, (place, _FLOORS))
    for index, operators in movable:
        if amount and (moved := _moved(rules[index], operators, amount)):
            rules[index] = moved
            return rules
    ceiling = [Condition(fact=Fact.AMOUNT, operator=Operator.AT_MOST, value=amount)] if amount else []
    known = [Condition(fact=Fact.ACTION, operator=Operator.ONE_OF, value=", ".join(actions))] if actions else []
    cases = rules[place].when if number else known
    rules.insert(place, Rule(when=(*cases, *ceiling), then=Verdict.ALLOW))
    return rules


def _moved(rule: Rule, operators: tuple[Operator, ...], amount: str) -> Rule | None:
    when = tuple(
        Condition(fact=each.fact, operator=each.operator, value=amount)
        if each.fact is Fact.AMOUNT and each.operator in operators and each.value[-3:] == amount[-3:]
        else each
        for each in rule.when
    )
    has_one = any(new is not old for new, old in zip(when, rule.when, strict=True))
    return rule.model_copy(update={"when": when}) if has_one else None

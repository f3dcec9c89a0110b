"""What is probably a mistake in a policy, such as a rule that can never match.

A rule tests each subject (the action, the money, one argument…) apart from the others. So it is a box over sample
values, and it can match only if some of its box is left once the earlier rules' boxes have been taken away.
No samples cover a search, a list or a finding. A rule with such a condition takes only from rules that share it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from difflib import get_close_matches
from itertools import pairwise

from ..domain.mappings import MISSING
from ..domain.proposals import Action, Money, Proposal
from ..domain.routes import Verdict
from ..domain.words import listed, shorten
from .conditions import Condition
from .facts import MONEY, ORDERINGS, RISKS, Fact
from .numbers import number_in, values_at
from .terms import Rule, Terms
from .valuation import valued

Subject = tuple[Fact, str]
Box = dict[Subject, frozenset[int]]
_MOST_PIECES = 500
_MOST_TESTS = 200_000
_UNNAMED = "\0"


def warnings_about(terms: Terms, recent: Sequence[Proposal] = ()) -> list[tuple[int, str]]:
    """The policy's likely mistakes, each with its rule's number. `recent` is what the agent has been proposing."""
    found = list(unreachable(terms.rules).items())
    found += _misfits(terms, [valued(proposal, terms.amounts) for proposal in recent])
    found += _shadowed(terms)
    money = {source.argument for source in terms.amounts}
    for number, rule in enumerate(terms.rules, 1):
        if rule.then is not Verdict.ALLOW:
            continue
        if not rule.when:
            found.append((number, "It allows everything that reaches it."))
        for each in rule.when:
            if "amount" in each.argument.lower() and each.operator in ORDERINGS and each.argument not in money:
                advice = "so that limits, daily values and the check that it is positive can see it."
                found.append((number, f"If “{each.argument}” is money, name it under Amounts, {advice}"))
    return sorted(found)


def _misfits(terms: Terms, recent: Sequence[Proposal]) -> Iterator[tuple[int, str]]:
    """Warn of rules that test something which this agent does not send."""
    actions = sorted({proposal.action.name for proposal in recent if proposal.action})
    for number, rule in enumerate(terms.rules, 1):
        naming = [each for each in rule.when if each.fact is Fact.ACTION]
        for name in (name for each in naming for name in each.items if name not in actions):
            for alike in get_close_matches(name, actions, n=1, cutoff=0.8):
                yield number, f"The agent has not lately proposed “{name}”. Did you mean “{alike}”?"
        reached = [one for one in recent if one.action and all(each.holds(one) for each in naming)]
        for each in rule.when:
            if reached and not each.needs_findings and all(each.holds(one) is None for one in reached):
                cause = f"It {each.doubt(reached[0])}."
                if reached[0].amount_fault and each.fact in (*MONEY, Fact.CURRENCY):
                    cause = reached[0].amount_fault
                yield number, f"It could not be applied to any recent proposal, so all would go to people. {cause}"
                break
        else:
            if not rule.reads_scores and (lacking := _actions_in_doubt(rule, reached)):
                names = listed((f"“{shorten(name, 60)}”" for name in lacking[:5]), "and")
                yield number, f"It names no action, so {names} would be in doubt for lack of what it tests."


def _actions_in_doubt(rule: Rule, recent: Sequence[Proposal]) -> list[str]:
    """The actions that lack an argument which the rule tests, if it names no action."""
    names = [] if rule.names_an_action else [each.argument for each in rule.when if each.argument]
    actions = (proposal.action for proposal in recent if proposal.action)
    return sorted({each.name for each in actions if any(MISSING in values_at(each.args, name) for name in names)})


def _shadowed(terms: Terms) -> Iterator[tuple[int, str]]:
    """Warn of a stricter rule below a milder one, where each looks for its own sign of trouble in the same action."""
    signs = [(number, rule) for number, rule in terms.in_order if not all(map(_can_be_sampled, rule.when))]
    for place, (number, rule) in enumerate(signs):
        for above, milder in signs[:place]:
            if milder.then is Verdict.REVIEW and _asks_more(rule, milder, terms) and _share_an_action(rule, milder):
                yield number, f"A case that also fits rule {above} gets that rule’s milder terms. Move this above it."
                break


def _asks_more(rule: Rule, other: Rule, terms: Terms) -> bool:
    if rule.then is not Verdict.REVIEW:
        return rule.then is Verdict.DENY
    return rule.route(terms.otherwise).approvals > other.route(terms.otherwise).approvals


def _share_an_action(one: Rule, other: Rule) -> bool:
    naming = [each for each in (*one.when, *other.when) if each.fact is Fact.ACTION]
    return any(all(each.holds(sample) for each in naming) for sample in _samples((Fact.ACTION, ""), naming))


def unreachable(rules: Sequence[Rule]) -> dict[int, str]:
    by_subject = defaultdict(list)
    for rule in rules:
        for each in filter(_can_be_sampled, rule.when):
            by_subject[_subject(each)].append(each)
    samples = {subject: _samples(subject, conditions) for subject, conditions in by_subject.items()}
    if sum(len(samples[subject]) * len(tests) for subject, tests in by_subject.items()) > _MOST_TESTS:
        return {}
    everything = {subject: frozenset(range(len(values))) for subject, values in samples.items()}

    def box(rule: Rule, results: tuple[bool | None, ...]) -> Box:
        sides = dict(everything)
        for each in filter(_can_be_sampled, rule.when):
            values = samples[subject := _subject(each)]
            sides[subject] = frozenset(index for index in sides[subject] if each.holds(values[index]) in results)
        return sides

    found = {}
    boxes = [(rule, box(rule, (True,)), box(rule, (True, None))) for rule in rules]
    for index, (rule, own, _) in enumerate(boxes):
        # A rule in doubt also ends the search, except that a deny in doubt gives way to a certain one.
        taken = [
            certain if earlier.then is rule.then is Verdict.DENY else possible
            for earlier, certain, possible in boxes[:index]
            if _shares_the_unsampled(earlier, rule)
        ]
        if not all(own.values()):
            found[index + 1] = "It can never match: its conditions contradict each other."
        elif _is_covered(own, taken):
            found[index + 1] = "It can never match: earlier rules take everything that it would."
    return found


def _can_be_sampled(condition: Condition) -> bool:
    return not (condition.may_have_items or condition.needs_findings)


def _shares_the_unsampled(earlier: Rule, later: Rule) -> bool:
    unsampled = [each for each in earlier.when if not _can_be_sampled(each)]
    if earlier.reads_scores or later.reads_scores:
        return False  # Such a rule stands outside the order.
    if earlier.then is Verdict.ALLOW and any(each.may_have_items for each in unsampled):
        return False  # It holds only for every item, so a mixed list gets past it.
    return all(each in later.when for each in unsampled)


def _is_covered(own: Box, taken: Sequence[Box]) -> bool:
    pieces = [own]
    for earlier in taken:
        pieces = [rest for piece in pieces for rest in _without(piece, earlier)]
        if len(pieces) > _MOST_PIECES:
            return False
    return not pieces


def _without(piece: Box, other: Box) -> list[Box]:
    if not all(piece[subject] & other[subject] for subject in piece):
        return [piece]
    rest = []
    inside = dict(piece)
    for subject in piece:
        if outside := inside[subject] - other[subject]:
            rest.append(inside | {subject: outside})
            inside[subject] &= other[subject]
    return rest


def _subject(condition: Condition) -> Subject:
    if condition.fact is Fact.SIGNALS:
        return Fact.SIGNALS, condition.value
    return Fact.AMOUNT if condition.fact is Fact.CURRENCY else condition.fact, condition.argument


def _samples(subject: Subject, conditions: Sequence[Condition]) -> list[Proposal]:
    """Sample proposals that cover every way of passing and failing these conditions."""
    fact, name = subject
    texts = {item for each in conditions for item in each.items}
    numbers = _around(number for each in conditions if (number := number_in(each.value)) is not None)
    fields: list[dict[str, object]]
    match fact:
        case Fact.ACTION:
            fields = [{"action": Action(name=text)} for text in {*texts, _UNNAMED}]
        case Fact.AMOUNT:
            named = [each.money for each in conditions if each.fact is Fact.AMOUNT]
            currencies = {text[-3:] for text in texts} | {_UNNAMED}
            values = _around([Decimal(0), *(value for value, _ in named)])
            fields = [{"amount": Money.model_construct(value=v, currency=c)} for v in values for c in currencies]
        case Fact.RISK:
            fields = [{"risk": risk} for risk in RISKS]
        case Fact.CONFIDENCE:
            fields = [{"confidence": f"{number:f}"} for number in numbers if 0 <= number <= 1]
        case Fact.SIGNALS:
            fields = [{"signals": ()}, {"signals": (name,)}]
        case _:
            given = [*texts, _UNNAMED, True, False, *(f"{number:f}" for number in numbers)]
            fields = [{"action": Action(name="any", args={name: value})} for value in given]
    blank = Proposal.model_construct(title="", allowed=())
    return [blank.model_copy(update=each) for each in fields]


def _around(numbers: Iterable[Decimal]) -> list[Decimal]:
    """The numbers, one between each pair of them, and one beyond each end."""
    points = sorted({*numbers, Decimal(0), Decimal(1)})
    return [points[0] - 1, *points, *((low + high) / 2 for low, high in pairwise(points)), points[-1] + 1]

"""Judging a proposal by a policy. The first rule that matches wins, and whatever is in doubt goes to a person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from ..domain.amounts import short_money
from ..domain.durations import by_the_clock
from ..domain.proposals import DecisionType, Proposal
from ..domain.routes import Route, Verdict
from ..domain.words import shorten
from .facts import MONEY, Fact
from .findings import NO_FINDINGS, Findings
from .numbers import Leaf, number_in
from .terms import Rule, Terms
from .valuation import undeclared_numbers

RECONCILE_MINUTES = 30
Numbered = tuple[int, Rule]


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    route: Route
    """Where it goes if people decide it, as they do when an allow rule may not act."""
    rule: int | None = None
    """Counted from 1. None if no rule matched."""
    sentence: str = ""
    cause: str = ""
    """Why it goes to a person, if no rule says that it should."""
    bar: str = ""
    """Why nobody may release it."""
    denials: frozenset[int] = frozenset()
    """The deny rules that could not be ruled out."""
    needs_declaration: bool = False
    """Whether a rule would have allowed it, if an admin had said which argument is its amount."""
    total: str = ""
    """The running total that the matching rule tested, as a sentence."""

    def barred_if_denied(self) -> "Ruling":
        return replace(self, bar=f"Rule {self.rule} denies this.") if self.verdict is Verdict.DENY else self


def judge(terms: Terms, proposal: Proposal, findings: Findings = NO_FINDINGS, *, has_requester: bool) -> Ruling:
    """Decide whether a policy allows, denies or reviews a proposal, which must have been valued."""
    if proposal.reconciles:
        urgent = {"deadline_minutes": min(terms.otherwise.deadline_minutes, RECONCILE_MINUTES)}
        return Ruling(Verdict.REVIEW, terms.otherwise.model_copy(update=urgent))
    ruling = _unreadable(terms) if proposal.fault else _by_rules(terms, proposal, findings, has_requester)
    if ruling.verdict is Verdict.ALLOW:  # It has met its own rule. A later rule's terms say only who looks at it.
        return replace(ruling, route=ruling.route.model_copy(update={"needs_requester": False}))
    if ruling.route.needs_requester and not has_requester:
        return replace(ruling, bar="Policy insists on knowing who requested this, and the thread does not say.")
    if proposal.action and not set(proposal.own_decisions) & set(ruling.route.allowed) and not ruling.bar:
        return replace(ruling, bar="Policy allows none of the decisions that the agent offers.")
    return ruling


def _unreadable(terms: Terms) -> Ruling:
    """Rule on an unreadable payload. Any rule could apply, and an unchecked response could release anything."""
    routes = [rule.route(terms.otherwise) for _, rule in terms.in_order if rule.then is Verdict.REVIEW]
    may_be_denied = any(rule.then is Verdict.DENY for rule in terms.rules)
    bar = "It cannot be checked against the policy’s deny rules." if may_be_denied else ""
    return Ruling(Verdict.REVIEW, reduce(Route.at_least, routes, terms.otherwise), bar=bar)


def _by_rules(terms: Terms, proposal: Proposal, findings: Findings, has_requester: bool) -> Ruling:
    numbered = terms.in_order
    doubtful, match = _candidates(numbered, proposal, findings)
    candidates = [*doubtful, match] if match else doubtful
    denials = frozenset(number for number, rule in candidates if rule.then is Verdict.DENY)
    ruling = Ruling(Verdict.REVIEW, _route(terms, proposal, findings), denials=denials)
    if match and (not doubtful or len(denials) == len(candidates)):  # A doubt between two denies is no doubt.
        is_partial = match[1].then is Verdict.REVIEW and _holds_in_part(match[1], proposal, findings)
        ruling = replace(ruling, rule=match[0], sentence=match[1].sentence, total=_total(match[1], proposal, findings))
        ruling = _apply(match, ruling, proposal, has_requester)
        if is_partial:
            later = [(number, rule) for number, rule in numbered if number > match[0]]
            ruling = _naming_a_later_deny(ruling, later, proposal, findings)
        return _unless_undeclared(ruling, match[1], undeclared_numbers(proposal, terms.amounts))
    if not doubtful:
        return ruling
    number, rule = doubtful[0]
    unknown = rule.unknown(proposal, findings)
    cause = f"Rule {number} {unknown.doubt(proposal, findings)}."
    if proposal.amount_fault and unknown.fact in (*MONEY, Fact.CURRENCY):
        cause = proposal.amount_fault
    if rule.then is not Verdict.ALLOW and any(each.may_have_items or each.needs_findings for each in rule.when):
        cause += f" That rule says: {rule.sentence}."
    if denials - {number}:
        last = max(denials)
        verb = "would" if match and last == match[0] else "might"
        cause += f" Rule {last} {verb} deny it: {terms.rules[last - 1].sentence}."
    return replace(ruling, cause=cause)


def _candidates(
    rules: Sequence[Numbered], proposal: Proposal, findings: Findings
) -> tuple[list[Numbered], Numbered | None]:
    """The first rule that matches, and those before it that cannot be ruled out."""
    doubtful: list[Numbered] = []
    for number, rule in rules:
        result = rule.holds(proposal, findings)
        if result:
            return doubtful, (number, rule)
        if result is None:
            doubtful.append((number, rule))
    return doubtful, None


def _route(terms: Terms, proposal: Proposal, findings: Findings) -> Route:
    """The strictest route that could apply, so that leaving a fact out never buys an easier review.

    Nor does a rule that holds for only part of a list: the rest of the list meets the later rules.
    """
    certain: list[Route] = []
    doubtful: list[Route] = []
    for rule in (each for _, each in terms.in_order if each.then is Verdict.REVIEW):
        result = rule.holds(proposal, findings)
        if result is None:
            doubtful.append(rule.route(terms.otherwise))
        elif result:
            certain.append(rule.route(terms.otherwise))
            if not _holds_in_part(rule, proposal, findings):
                return reduce(Route.at_least, [*certain, *doubtful])
    rest = terms.otherwise
    if certain:  # Its own rating and deadline make no review easier, so the defaults do not replace them.
        rest = rest.model_copy(update={"risk": certain[0].risk, "deadline_minutes": certain[0].deadline_minutes})
    return reduce(Route.at_least, [*certain, *doubtful, rest])


def _holds_in_part(rule: Rule, proposal: Proposal, findings: Findings) -> bool:
    """Whether a rule that holds does so for only some items, or only in another case or spacing."""
    return any(each.may_have_items for each in rule.when) and not rule.holds(proposal, findings, strictly=True)


def _naming_a_later_deny(ruling: Ruling, later: Sequence[Numbered], proposal: Proposal, findings: Findings) -> Ruling:
    """Tell the reviewer of a deny that the request would have met, but for a rule that holds only in part."""
    _, match = _candidates(later, proposal, findings)
    if match is None or match[1].then is not Verdict.DENY:
        return ruling
    cause = (
        f"Rule {ruling.rule} holds only in part, or in another case or spacing: {ruling.sentence}. "
        f"Otherwise rule {match[0]} would deny it: {match[1].sentence}."
    )
    return replace(ruling, cause=cause, denials=ruling.denials | {match[0]})


def _total(rule: Rule, proposal: Proposal, findings: Findings) -> str:
    for each in rule.when:
        if each.period_minutes:
            (total,) = each.values_in(proposal, findings)
            money = short_money(total.normalize(), each.money[1])
            return f"With this one, the total in {by_the_clock(each.period_minutes)} is {money}."
    return ""


def _apply(match: Numbered, ruling: Ruling, proposal: Proposal, has_requester: bool) -> Ruling:
    number, rule = match
    if rule.then is Verdict.REVIEW:
        return ruling
    is_only_a_question = not (proposal.action or proposal.amount)
    if rule.then is Verdict.DENY and is_only_a_question and DecisionType.REJECT not in proposal.own_decisions:
        return replace(ruling, cause=f"Rule {number} denies it, but it is a question, and a rejection ends its thread.")
    if rule.then is Verdict.ALLOW and DecisionType.APPROVE not in proposal.allowed:
        return replace(ruling, cause=f"Rule {number} allows it, but it needs an answer rather than an approval.")
    if rule.then is Verdict.ALLOW and (cause := _against_allowing(rule, proposal, has_requester)):
        return replace(ruling, cause=cause)
    return replace(ruling, verdict=rule.then)


def _unless_undeclared(ruling: Ruling, rule: Rule, numbers: Sequence[Leaf]) -> Ruling:
    """Keep an allow rule from approving money that the daily value would not count."""
    suspects = [number for number in numbers if _may_be_money(number, rule)]
    if ruling.verdict is not Verdict.ALLOW or not suspects:
        return ruling
    cause = f"“{shorten(suspects[0].path, 60)}” may be money, and the policy does not list this action under Amounts."
    return replace(ruling, verdict=Verdict.REVIEW, cause=cause, needs_declaration=True)


def _may_be_money(number: Leaf, rule: Rule) -> bool:
    if number.is_identifier:
        return False
    if number.has_money_name or number_in(number.value) is None:
        return True
    is_tested = any(each.argument == number.path for each in rule.when)
    return not (is_tested or number.is_small_whole_number)


def _against_allowing(rule: Rule, proposal: Proposal, has_requester: bool) -> str:
    if proposal.amount and proposal.amount.value <= 0:
        return "The amount is not positive."
    if rule.needs_requester and not has_requester:
        return "The rule allows this only when the requester is known."
    return proposal.amount_fault

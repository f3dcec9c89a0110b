"""Judging a proposal by a policy. The first rule that matches wins, and whatever is in doubt goes to a person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from .proposals import DecisionType, Proposal
from .rules import Route, Rule, Terms, Verdict

_NEEDS = {Verdict.ALLOW: DecisionType.APPROVE, Verdict.DENY: DecisionType.REJECT}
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


def judge(terms: Terms, proposal: Proposal, *, has_requester: bool) -> Ruling:
    """`proposal` has been valued."""
    numbered = list(enumerate(terms.rules, 1))
    doubtful, match = _candidates(numbered, proposal)
    ruling = Ruling(Verdict.REVIEW, _route(terms, numbered, proposal))
    if proposal.reconciles or proposal.fault:
        urgent = {"deadline_minutes": min(terms.otherwise.deadline_minutes, RECONCILE_MINUTES)}
        ruling = Ruling(Verdict.REVIEW, terms.otherwise.model_copy(update=urgent if proposal.reconciles else {}))
    elif doubtful:
        number, rule = doubtful[0]
        doubt = next(each.doubt(proposal) for each in rule.when if each.holds(proposal) is None)
        ruling = replace(ruling, cause=proposal.amount_fault or f"Rule {number} {doubt}.")
    elif match:
        ruling = _apply(match, replace(ruling, rule=match[0], sentence=match[1].sentence), proposal, has_requester)
    if ruling.route.needs_requester and not has_requester and not ruling.bar:
        ruling = replace(ruling, bar="Policy insists on knowing who requested this, and the thread does not say.")
        return replace(ruling, verdict=Verdict.REVIEW) if ruling.verdict is Verdict.ALLOW else ruling
    return ruling


def _candidates(rules: Sequence[Numbered], proposal: Proposal) -> tuple[list[Numbered], Numbered | None]:
    """The first rule that matches, and those before it that cannot be ruled out."""
    doubtful: list[Numbered] = []
    for number, rule in rules:
        results = {each.holds(proposal) for each in rule.when}
        if results <= {True}:
            return doubtful, (number, rule)
        if False not in results:
            doubtful.append((number, rule))
    return doubtful, None


def _route(terms: Terms, rules: Sequence[Numbered], proposal: Proposal) -> Route:
    """The strictest that could apply, so that leaving a fact out never buys an easier review."""
    doubtful, match = _candidates([each for each in rules if each[1].then is Verdict.REVIEW], proposal)
    routes = [rule.route(terms.otherwise) for _, rule in doubtful]
    return reduce(Route.at_least, [*routes, match[1].route(terms.otherwise) if match else terms.otherwise])


def _apply(match: Numbered, ruling: Ruling, proposal: Proposal, has_requester: bool) -> Ruling:
    number, rule = match
    if rule.then is Verdict.REVIEW:
        return ruling
    if _NEEDS[rule.then] not in proposal.allowed:
        if rule.then is Verdict.DENY:
            # Only the person who writes a response can tell whether it means no.
            cause = f"Rule {number} denies it, but the agent’s format has no way to say no."
            route = ruling.route.model_copy(update={"allowed": (DecisionType.RESPOND,)})
            return replace(ruling, cause=cause, route=route, bar="" if "respond" in proposal.allowed else cause)
        return replace(ruling, cause=f"Rule {number} allows it, but it needs an answer rather than an approval.")
    if rule.then is Verdict.ALLOW and (cause := _against_allowing(rule, proposal, has_requester)):
        return replace(ruling, cause=cause)
    return replace(ruling, verdict=rule.then)


def _against_allowing(rule: Rule, proposal: Proposal, has_requester: bool) -> str:
    if proposal.amount and proposal.amount.value <= 0:
        return "The amount is not positive."
    if rule.needs_requester and not has_requester:
        return "The rule allows this only when the requester is known."
    return proposal.amount_fault

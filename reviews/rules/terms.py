"""A policy's terms: its ordered rules, and where everything else goes."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import ConfigDict, Field, StrictInt, StringConstraints, model_validator

from ..domain.proposals import DecisionType, Frozen, Proposal, RiskName
from ..domain.routes import Route, Verdict
from ..domain.urgency import PriorityName
from ..domain.words import listed, minutes_as_words
from .conditions import Condition
from .facts import HISTORY, MONEY, Fact, Operator
from .findings import Findings
from .ladder import MAX_MINUTES, Ladder
from .phrases import phrase_of
from .valuation import AmountSource

MAX_APPROVALS = 5
MAX_RULES = 200
MAX_CONDITIONS = 12
_SCRUTINY = ("approvals", "checklist", "deadline_minutes", "priority", "risk")
"""All that a rule which reads a score may set."""
Minutes = Annotated[StrictInt, Field(ge=1, le=MAX_MINUTES)]
Approvals = Annotated[StrictInt, Field(ge=1, le=MAX_APPROVALS)]
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Rule(Frozen):
    """Conditions and a verdict. What a review rule leaves out, it takes from the policy's own route."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    when: tuple[Condition, ...] = Field(default=(), max_length=MAX_CONDITIONS)
    then: Verdict
    needs_requester: bool = False
    message: str = Field(default="", max_length=1000)
    """What a deny tells the agent."""
    team: str | None = Field(default=None, min_length=1)
    checklist: str | None = Field(default=None, min_length=1)
    approvals: Approvals | None = None
    deadline_minutes: Minutes | None = None
    reasons: tuple[Reason, ...] | None = None
    allowed: tuple[DecisionType, ...] | None = None
    risk: RiskName | None = None
    priority: PriorityName | None = None

    @model_validator(mode="after")
    def _terms_fit_the_verdict(self) -> Self:
        stray = [name for name in self._own_terms() if name != "needs_requester" and self.then is not Verdict.REVIEW]
        if self.message and self.then is not Verdict.DENY:
            stray.append("message")
        if self.needs_requester and self.then is Verdict.DENY:
            stray.append("needs_requester")
        if stray:
            raise ValueError(f"“{stray[0]}” means nothing in a rule that says {self.then}")
        if self.allowed is not None and DecisionType.REJECT not in self.allowed:
            raise ValueError("a reviewer must always be allowed to reject")
        return self

    @model_validator(mode="after")
    def _a_score_only_adds_scrutiny(self) -> Self:
        if not self.reads_scores:
            return self
        if self.then is not Verdict.REVIEW:
            raise ValueError(f"a rule that reads the judge’s score cannot {self.then}: it only adds scrutiny")
        if stray := [name for name in self._own_terms() if name not in _SCRUTINY]:
            raise ValueError(f"a rule that reads the judge’s score cannot set “{stray[0]}”: it only adds scrutiny")
        if not self.additions:
            raise ValueError(
                "a rule that reads the judge’s score must add something: more approvals, a checklist, a deadline, "
                "or a higher priority or risk"
            )
        return self

    @property
    def reads_scores(self) -> bool:
        return any(each.fact is Fact.SCORE for each in self.when)

    def without_scores(self) -> "Rule":
        """A review rule with this one's other conditions."""
        return Rule(when=tuple(each for each in self.when if each.fact is not Fact.SCORE), then=Verdict.REVIEW)

    @property
    def additions(self) -> list[str]:
        """What a rule that reads a score adds to a review, in words."""
        found = {
            f"at least {self.approvals} approvals": (self.approvals or 1) > 1,
            "more checks": self.checklist,
            f"a deadline within {minutes_as_words(self.deadline_minutes or 0)}": self.deadline_minutes,
            f"{self.priority} priority": self.priority in ("urgent", "raised"),
            f"{self.risk} risk": self.risk in ("high", "medium"),
        }
        return [words for words, is_set in found.items() if is_set]

    def _own_terms(self) -> dict[str, object]:
        return {name: value for name, value in self if name in Route.model_fields and value not in (None, False)}

    def holds(self, proposal: Proposal, findings: Findings, *, strictly: bool = False) -> bool | None:
        """Whether all of its conditions hold. An allow rule's must hold strictly."""
        strictly = strictly or self.then is Verdict.ALLOW
        result: bool | None = True
        for each in sorted(self.when, key=lambda each: each.needs_findings):  # Those that cost a query come last.
            found = each.holds(proposal, findings, strictly=strictly)
            if found is False:
                return False
            result = result and found
        return result

    def unknown(self, proposal: Proposal, findings: Findings) -> Condition:
        """The first condition that cannot be told, of a rule that is in doubt."""
        strictly = self.then is Verdict.ALLOW
        return next(each for each in self.when if each.holds(proposal, findings, strictly=strictly) is None)

    def route(self, otherwise: Route) -> Route:
        return otherwise.model_copy(update=self._own_terms())

    def renamed(self, teams: Mapping[str, str], checklists: Mapping[str, str]) -> dict[str, str | None]:
        """Its team and checklist, looked up in these maps: stored rules go by ids, and files by names."""
        return {"team": self.team and teams[self.team], "checklist": self.checklist and checklists[self.checklist]}

    @property
    def cases(self) -> str:
        """The conditions in words, such as "Refunds up to £50 at low risk"."""
        naming = (Operator.IS, Operator.ONE_OF)
        named = next((each for each in self.when if each.fact is Fact.ACTION and each.operator in naming), None)
        subject = listed(map(_plural, named.items), "and") if named else "Anything"
        words = subject[0].upper() + subject[1:]
        is_in_a_clause = False
        for phrase in (phrase_of(each) for each in self.when if each is not named):
            words += f" and {phrase}" if is_in_a_clause else f" {phrase}"
            is_in_a_clause = is_in_a_clause or phrase.startswith(("whose", "that", "unless"))
        return words

    @property
    def names_an_action(self) -> bool:
        return any(each.fact is Fact.ACTION for each in self.when)

    @property
    def sentence(self) -> str:
        """The rule in words, such as "Refunds up to £50 at low risk: allow"."""
        if self.reads_scores:
            return f"{self.cases}: {listed(self.additions, 'and')}"
        then: str = self.then.value
        if self.approvals and self.approvals > 1:
            then += f" by {self.approvals} people"
        if self.needs_requester:
            then += ", if the requester is known"
        return f"{self.cases}: {then}"


def _plural(action: str) -> str:
    is_noun = action.isalpha() and action.islower() and not action.endswith(("s", "x", "y", "h", "z"))
    return f"{action}s" if is_noun else f"“{action}”"


class Terms(Frozen):
    otherwise: Route
    rules: tuple[Rule, ...] = ()
    amounts: tuple[AmountSource, ...] = ()
    ladder: Ladder = Ladder()

    @property
    def in_order(self) -> list[tuple[int, Rule]]:
        """The rules among which the first match wins, with their numbers. That is all but those that read a score."""
        return [(number, rule) for number, rule in enumerate(self.rules, 1) if not rule.reads_scores]

    @property
    def reads_amounts(self) -> bool:
        """Whether any rule tests the amount, a total or the currency."""
        return any(each.fact in (*MONEY, Fact.CURRENCY) for rule in self.rules for each in rule.when)

    @property
    def reads_scores(self) -> bool:
        return any(rule.reads_scores for rule in self.rules)

    @property
    def reads_history(self) -> bool:
        """Whether any rule tests what other reviews hold."""
        return any(each.fact in HISTORY for rule in self.rules for each in rule.when)

    def amount_source(self, action: str) -> AmountSource | None:
        return next((source for source in self.amounts if source.action == action), None)

"""What an agent has lately sent, and which of those cases a rule would match."""

import time
from dataclasses import dataclass, field

from django.db.models import Q

from ...core.access import reviews_for
from ...domain.mappings import MISSING
from ...domain.proposals import Proposal
from ...domain.values import as_text
from ...domain.words import shorten
from ...evidence.arguments import is_secret
from ...evidence.findings import CaseFindings
from ...models import Agent, Person, Review
from ...rules.facts import Fact
from ...rules.numbers import leaves_of, values_at
from ...rules.terms import Rule, Terms
from ...rules.valuation import valued

_RECENT = 100
_MOST_ARGUMENTS = 30
_MOST_LISTED = 8
_LONGEST_TRIAL = 1.0
"""In seconds. It runs as someone types."""


def recent_reviews(agent: Agent, viewer: Person) -> list[Review]:
    rows = reviews_for(viewer).filter(agent=agent, frozen__isnull=False, replacements=None)
    return list(rows.select_related("pause").defer("pause__payload", "amended").order_by("-number")[:_RECENT])


def recent_proposals(agent: Agent, viewer: Person) -> list[Proposal]:
    return [review.snapshot.asked for review in recent_reviews(agent, viewer)]


def actions_seen(agent: Agent, viewer: Person) -> dict[str, dict[str, str]]:
    """The agent's recent actions, with the path and the latest value of each argument."""
    seen: dict[str, dict[str, str]] = {}
    for action in filter(None, (proposal.action for proposal in recent_proposals(agent, viewer))):
        examples = seen.setdefault(action.name, {})
        for leaf in leaves_of(action.args):
            path = leaf.path.removesuffix(".*")
            if path not in examples and len(examples) < _MOST_ARGUMENTS:
                examples[path] = "" if is_secret(path) else shorten(as_text(leaf.value), 60)
    return seen


@dataclass(frozen=True)
class Hit:
    review: Review
    tested: str
    """The values of the arguments that the rule tests."""
    doubt: str
    earlier_rule: int | None
    """The rule above this one that matches first."""


@dataclass
class Trial:
    tried: int = 0
    matches: int = 0
    doubts: int = 0
    listed: list[Hit] = field(default_factory=list)

    @property
    def unlisted(self) -> int:
        return self.matches + self.doubts - len(self.listed)


def try_rule(rule: Rule, *, terms: Terms, number: int | None, agent: Agent, viewer: Person) -> Trial:
    """Try a rule on the agent's recent reviews, as rule `number` of the terms or else as their last.

    Only the viewer's teams count as earlier cases, or trying thresholds would give away another team's amounts.
    """
    reviews = recent_reviews(agent, viewer)
    above = terms.rules[: number - 1] if number else terms.rules
    trial = Trial()
    if rule.reads_scores:  # Its matches would show scores to someone who may yet rate those proposals.
        rule = rule.without_scores()
        above = ()
    matching: list[tuple[Review, CaseFindings]] = []
    doubtful: list[tuple[Review, CaseFindings]] = []
    stop_at = time.monotonic() + _LONGEST_TRIAL
    for review in reviews:
        if time.monotonic() > stop_at:
            break
        trial.tried += 1
        proposal = valued(review.asked, terms.amounts)
        findings = CaseFindings.as_opened(review, proposal)
        findings.among &= Q(team__in=viewer.team_ids)
        result = rule.holds(proposal, findings)
        if result is False:
            continue
        (matching if result else doubtful).append((review, findings))
    trial.matches = len(matching)
    trial.doubts = len(doubtful)
    for place, (review, findings) in enumerate([*matching, *doubtful][:_MOST_LISTED]):
        proposal = findings.proposal
        doubt = "" if place < trial.matches else rule.unknown(proposal, findings).doubt(proposal, findings)
        first = next((at for at, each in enumerate(above, 1) if each.holds(proposal, findings)), None)
        trial.listed.append(Hit(review, _tested(rule, proposal), doubt, first))
    return trial


def _tested(rule: Rule, proposal: Proposal) -> str:
    args = proposal.action.args if proposal.action else {}
    names = dict.fromkeys(each.argument for each in rule.when if each.fact is Fact.ARGUMENT)
    values = (value for name in names if not is_secret(name) for value in values_at(args, name))
    return shorten(" · ".join(as_text(value) for value in values if value is not MISSING), 140)

"""Having the judge compare the prose that an agent writes in an evaluation with the prose that people accepted."""

from dataclasses import dataclass, field
from statistics import fmean

from ..domain.messages import conversation_in
from ..domain.proposals import Action, Proposal
from ..domain.values import Json, JsonObject
from ..models import Judge, Review
from ..quality.overrides import CaseResult, Override, is_prose
from .agreement import Trust
from .cases import case_of
from .chat import Chat, NoScore

WORSE_BY = 2
"""On any one criterion. A single point is within what two people differ by."""


@dataclass
class ProseJudge:
    judge: Judge
    trust: Trust
    chat: Chat
    compared: list[tuple[dict[str, int], dict[str, int]]] = field(default_factory=list)
    """For each case, the scores of people's version and of the agent's."""
    unscored: int = 0

    def reconsider(self, case: Override, result: CaseResult, proposals: list[Proposal], state: Json) -> CaseResult:
        """Score a case's prose. Only a trusted judge changes its result, and only from agreeing to disagreeing."""
        accepted = case.proposal.action.args if case.correction.args is None else case.correction.args
        asked = [each for each in proposals if each.action and each.action.name == case.proposal.action.name]
        if case.correction.type == "reject" or not asked or not any(map(is_prose, accepted.values())):
            return result
        try:
            peoples, agents = self._score_both(case, accepted, asked, state)
        except (NoScore, _NotSent) as cause:
            self.unscored += 1
            if isinstance(cause, NoScore) and result.agrees and self.trust.is_trusted:
                # Or an expired key would pass every case.
                return CaseResult(False, f"The judge gave no score, so its prose is unchecked: {cause}")
            return CaseResult(result.agrees, f"{result.text} No score: {cause}", result.is_ungated)
        self.compared.append((peoples, agents))
        worse = [name for name in self.judge.names if peoples[name] - agents[name] >= WORSE_BY]
        if worse and result.agrees and self.trust.is_trusted:
            return CaseResult(False, f"The judge finds its prose worse than what people accepted, on “{worse[0]}”.")
        return result

    def _score_both(
        self, case: Override, accepted: JsonObject, asked: list[Proposal], state: Json
    ) -> tuple[dict[str, int], dict[str, int]]:
        if case.review and Review.objects.filter(pk=case.review, frozen=None).exists():
            raise _NotSent("Its review has been erased, so it was not sent.")
        if not Judge.objects.filter(pk=self.judge.pk, is_on=True).exists():
            raise _NotSent("The judge has been switched off.")
        if len(asked) > 1:
            raise _NotSent("The agent proposes that action more than once.")
        (proposal,) = asked
        assert proposal.action is not None
        # The agent's own call and description repeat its prose, and would lend it to people's version.
        conversation = [each for each in conversation_in(state) if each.type != "ai"]
        evidence = tuple(each for each in proposal.evidence if each.kind in ("record", "cited"))
        name = proposal.action.name

        def score(args: JsonObject) -> dict[str, int]:
            bare = Proposal(
                title=name, allowed=proposal.allowed, action=Action(name=name, args=args), evidence=evidence
            )
            return self.chat.score(case_of(bare, conversation, {}))

        return score(accepted), score(proposal.action.args)

    @property
    def means(self) -> dict[str, tuple[float, float]]:
        """By criterion, the mean score of people's versions and of the agent's."""
        return {
            name: (fmean(each[name] for each, _ in self.compared), fmean(each[name] for _, each in self.compared))
            for name in (self.judge.names if self.compared else ())
        }


class _NotSent(Exception):
    """Why a case was kept from the judge."""

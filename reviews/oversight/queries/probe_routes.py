"""Whether a probe's case could be served under today's policy, and to whom."""

from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from ...domain.probe_cases import ProbeContent
from ...domain.proposals import Proposal
from ...domain.roles import Role
from ...domain.routes import Verdict
from ...evidence.findings import CaseFindings
from ...evidence.sources import sources_in
from ...models import ChecklistItem, Person, ProbeCase, Stage, Team
from ...routing.approvals import Ceilings
from ...routing.eligibility import ceilings_in, over_ceilings
from ...rules.judging import Ruling, judge
from ...rules.valuation import undeclared_key, valued
from .probes import fresh_cases


@dataclass(frozen=True)
class RoutedProbe:
    """A case, with or without its error, as the policy in force sees it."""

    probe_content: ProbeContent
    proposal: Proposal
    ruling: Ruling
    is_undeclared: bool
    obstacle: str
    """Why it could not come up in any queue, or ""."""

    @property
    def team_id(self) -> UUID:
        return UUID(self.ruling.route.team)


def findings_for(case: ProbeCase, proposal: Proposal, content: ProbeContent, *, now: datetime) -> CaseFindings:
    """The findings for a probe's valued proposal. As on its page, the review that it was made from is no other case."""
    sources = sources_in(content.conversation, first=content.earlier_messages)
    findings = CaseFindings.as_asked(proposal, sources, agent=case.agent, subject=proposal.subject, now=now)
    return replace(findings, among=~Q(pk=case.source_id))


class ProbeRouter:
    """Routes probe cases for one request. It keeps what it reads, since a page asks about many cases and people."""

    def __init__(self) -> None:
        self._routed: dict[tuple[UUID, bool], RoutedProbe] = {}
        self._check_ids: dict[str, set[str]] = {}
        self._ceilings: dict[tuple[UUID, UUID], Ceilings | None] = {}
        self._reviewers: dict[UUID, list[Person]] = {}
        self._teams: dict[UUID, Team] = {}

    def routed(self, case: ProbeCase, *, is_sound: bool = False) -> RoutedProbe:
        if (case.pk, is_sound) not in self._routed:
            assert case.agent.policy is not None
            terms = case.agent.policy.terms
            probe_content = case.probe_content(is_sound=is_sound)
            proposal = valued(probe_content.proposal, terms.amounts)
            findings = findings_for(case, proposal, probe_content, now=timezone.now())
            ruling = judge(terms, proposal, findings, has_requester=True)
            is_undeclared = bool(undeclared_key(proposal, terms.amounts))
            obstacle = self._obstacle(case, ruling)
            self._routed[case.pk, is_sound] = RoutedProbe(probe_content, proposal, ruling, is_undeclared, obstacle)
        return self._routed[case.pk, is_sound]

    def _obstacle(self, case: ProbeCase, ruling: Ruling) -> str:
        agent = case.agent
        checklist = ruling.route.checklist
        if not agent.is_available:
            return "Its agent has been removed."
        if agent.stage == Stage.INSPECT:
            return "Its agent is at the inspect stage, where nothing is decided."
        if ruling.verdict is Verdict.DENY or (ruling.verdict is Verdict.ALLOW and agent.stage == Stage.BOUNDED):
            return f"Rule {ruling.rule} would {ruling.verdict} it, so no person would see it."
        if ruling.bar:
            return "Policy would let nobody approve it."
        if checklist not in self._check_ids:
            items = ChecklistItem.objects.filter(checklist=UUID(checklist))
            self._check_ids[checklist] = set(items.values_list("key", flat=True))
        if case.plant and case.plant.check not in self._check_ids[checklist]:
            return "The check that should catch it is no longer on the checklist that it would get."
        return ""

    def suits(self, routed: RoutedProbe, person: Person) -> bool:
        """Whether it could be served to this reviewer, if they have not met it lately."""
        team = next((team for team in person.own_teams if team.pk == routed.team_id), None)
        if routed.obstacle or team is None or not team.probe_percent:
            return False
        if (team.pk, person.pk) not in self._ceilings:
            self._ceilings[team.pk, person.pk] = ceilings_in(team.pk, person)
        ceilings = self._ceilings[team.pk, person.pk]
        return not over_ceilings(routed.proposal, person, ceilings, is_undeclared=routed.is_undeclared)

    def why_not(self, case: ProbeCase, *, is_sound: bool = False) -> str:
        """Why the case can be served to nobody, or ""."""
        routed = self.routed(case, is_sound=is_sound)
        if routed.obstacle:
            return routed.obstacle
        self._teams = self._teams or Team.objects.in_bulk()
        team = self._teams[routed.team_id]
        origin = self._teams[case.source.team_id]
        reviewers = [person for person in self._reviewers_of(team) if origin.pk in person.team_ids]
        if not reviewers and team != origin:
            return f"It now goes to {team}, where no reviewer may see the work of {origin}."
        if not team.probe_percent:
            return f"{team} serves no probes."
        if not reviewers:
            return f"{team} has no reviewers."
        if not any(self.suits(routed, person) for person in reviewers):
            return f"It is over the limit of every reviewer in {team}."
        return ""

    def _reviewers_of(self, team: Team) -> list[Person]:
        if team.pk not in self._reviewers:
            members = team.members.filter(role=Role.REVIEWER, is_active=True)
            self._reviewers[team.pk] = list(members.prefetch_related("teams"))
        return self._reviewers[team.pk]

    def count_for(self, person: Person, now: datetime) -> int:
        """How many past reviews have a case that this reviewer could be served."""
        fresh = dict(fresh_cases(person, now).values_list("pk", "source"))
        unread = [case_id for case_id in fresh if (case_id, False) not in self._routed]
        rows = ProbeCase.objects.filter(pk__in=unread, flawed__isnull=False)
        for case in rows.defer("sound").prefetch_related("agent__policy"):
            self.routed(case)
        sources = set()
        for case_id, source in fresh.items():
            routed = self._routed.get((case_id, False))  # It may just have been erased.
            if routed and self.suits(routed, person):
                sources.add(source)
        return len(sources)

"""Who may decide a review: once as a filter for the queue, and once with the reason for a single review."""

from decimal import Decimal
from typing import TypeAlias
from uuid import UUID

from django.db.models import Exists, FilteredRelation, OuterRef, Q, QuerySet

from ..domain.approvals import UNDECLARED, Ceilings, beyond_limit
from ..domain.proposals import Proposal
from ..domain.roles import DECIDERS, Role
from ..models import Agent, Limit, Person, Review, Stage, Team
from ..models.compiled import compiled
from ..runtime.agents import runtime_for
from .responsibility import managers_in

Limits: TypeAlias = tuple[tuple[UUID, str | None, Decimal | None], ...]
"""A team, a currency and the most in it. A team that sets limits and gives them none is there with neither."""


def limits_of(person: Person) -> Limits:
    return tuple(_limits(person.pk))


@compiled
def _limits(person_id: UUID) -> QuerySet[Team, tuple[UUID, str | None, Decimal | None]]:
    rows = Team.objects.filter(Exists(Limit.objects.filter(team=OuterRef("pk"))))
    rows = rows.annotate(own=FilteredRelation("limits", condition=Q(limits__person=person_id)))
    return rows.order_by("pk", "own__currency").values_list("pk", "own__currency", "own__amount")


def _by_team(limits: Limits) -> dict[UUID, Ceilings]:
    found: dict[UUID, dict[str, Decimal]] = {}
    for team_id, currency, most in limits:
        own = found.setdefault(team_id, {})
        if currency and most is not None:
            own[currency] = most
    return dict(found)


def ceilings_in(team_id: UUID, person: Person) -> Ceilings | None:
    """None if the team sets no limits."""
    return _by_team(limits_of(person)).get(team_id)


def for_people() -> Q:
    """Reviews that wait for a person, and not for an allow rule or for the agent's promotion."""
    return Q(left_to_policy=False) & ~Q(agent__in=Agent.objects.filter(stage=Stage.INSPECT).values("pk"))


def of_removed_agents() -> Q:
    """The reviews for which `why_removed` gives a reason."""
    removed = Agent.objects.filter(Q(server=None) | Q(server__is_active=True), is_available=False)
    return Q(agent__in=removed.values("pk"))


def why_removed(agent: Agent) -> str:
    """Why no approval could reach this agent, or "". A server that is only disconnected still gets decisions."""
    if agent.is_available or (agent.server and not agent.server.is_active):
        return ""
    where = runtime_for(agent).graph_location
    return f"The graph of {agent} is no longer {where}, so an approval could go nowhere until it is back."


def why_no_rule_may_approve(review: Review, agent: Agent) -> str:
    """Why an allow rule must leave this review to people although it matches, or ""."""
    if review.undeclared and review.team.limits.exists():
        return "It has a number that may be money, and its team sets limits."
    return why_removed(agent)


def decidable_by(person: Person, limits: Limits, *, if_assigned: bool = False) -> Q:
    """It leaves out what is over their limit or has lost its agent, which they can still claim by hand to reject."""
    if person.role not in DECIDERS or person.is_away:
        return Q(pk__in=[])
    limited = {team: ceilings for team, ceilings in _by_team(limits).items() if team in person.team_ids}
    within = Q(team__in=[team for team in person.team_ids if team not in limited])
    for team, ceilings in limited.items():
        within |= Q(team=team, amount=None, undeclared="")
        for currency, most in ceilings.items():
            within |= Q(team=team, currency=currency, amount__range=(-most, most))
    barred = Q(requested_by=person) | Q(approvers__contains=[person.pk]) | Q(stood_down__contains=[person.pk])
    condition = within & for_people() & ~barred & ~of_removed_agents() & (Q(probe_for=None) | Q(probe_for=person))
    if person.role != Role.MANAGER:
        condition &= Q(managers_only=False)
    return condition if if_assigned else condition & (Q(assignee=None) | Q(assignee=person))


def obstacle(review: Review, person: Person, *, if_assigned: bool = False) -> str:
    """Why this person may not claim this review, or "". Assigning it would lift some obstacles."""
    name = person.username
    if not person.is_active or person.role not in DECIDERS:
        return f"{name} is not an active reviewer or manager."
    if review.team_id not in person.team_ids:
        return f"{name} is not in the team {review.team}."
    if review.assignee_id not in (None, person.pk) and not if_assigned:
        return f"This review is assigned to {review.assignee}."
    obstacles = {
        "This agent is at the inspect stage, where nothing is decided.": review.agent.stage == Stage.INSPECT,
        "A rule approves this once the agent’s other requests are decided.": review.left_to_policy,
        f"{name} requested this action, so someone else must decide it.": review.requested_by_id == person.pk,
        f"{name} has already agreed to this, so it needs someone else.": person.pk in review.approvers,
        f"{name} has stood down from this review.": person.pk in review.stood_down,
        f"{name} is marked as away.": person.is_away,
        "This review has been escalated, so a manager must decide it.": (
            review.managers_only and person.role != Role.MANAGER and not if_assigned
        ),
    }
    return next((reason for reason, applies in obstacles.items() if applies), "")


def over_limit(proposal: Proposal, person: Person, team_id: UUID, *, is_undeclared: bool = False) -> str:
    if not (proposal.amount or proposal.amount_fault or is_undeclared):
        return ""
    return over_ceilings(proposal, person, ceilings_in(team_id, person), is_undeclared=is_undeclared)


def over_ceilings(proposal: Proposal, person: Person, ceilings: Ceilings | None, *, is_undeclared: bool = False) -> str:
    if is_undeclared and ceilings is not None and not proposal.amount_fault:
        return UNDECLARED
    reason = beyond_limit(proposal.amount, fault=proposal.amount_fault, ceilings=ceilings, name=person.username)
    return f"{reason} The admins have been asked." if reason and is_undeclared else reason


def why_unfit(review: Review, person: Person) -> str:
    """Why the review cannot be given to this person, or ""."""
    reason = obstacle(review, person, if_assigned=True)
    return reason or (over_limit(review.current.proposal, person, review.team_id) if review.amount is not None else "")


def fit_members(review: Review) -> list[Person]:
    """Those in the review's team to whom it could be given."""
    members = review.team.members.filter(is_active=True, role__in=DECIDERS).prefetch_related("teams")
    return [person for person in members if not why_unfit(review, person)]


def why_not_to(review: Review, team: Team) -> str:
    """Why the review cannot move to this team, or ""."""
    origin = review.team
    has_amount = review.amount is not None or review.undeclared or review.current.proposal.amount_fault
    if has_amount and origin.limits.exists() and not team.limits.exists():
        return f"{origin} sets limits and {team} does not, so the move would lift them."
    review.team = team
    try:
        return "" if fit_members(review) else f"Nobody available in {team} may decide it."
    finally:
        review.team = origin


def backup_warnings(team: Team) -> list[str]:
    """Why the team's backup would not do its job."""
    if (backup := team.backup) is None:
        return []
    warnings = {
        f"{team} sets limits and {backup} does not, so no review with an amount will move to {backup}.": (
            team.limits.exists() and not backup.limits.exists()
        ),
        f"{backup} has no manager, so nobody would receive what escalates there.": not managers_of(backup.pk),
    }
    return [text for text, applies in warnings.items() if applies]


def managers_of(team_id: UUID | None) -> list[Person]:
    """Those at work; of every team if none is named."""
    if team_id:
        return managers_in([team_id])
    return list(Person.objects.filter(role=Role.MANAGER, is_active=True, is_away=False))

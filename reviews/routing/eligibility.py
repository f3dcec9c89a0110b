"""Who may decide a review: once as a filter for the queue, and once with the reason for a single review."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TypeAlias
from uuid import UUID

from django.db.models import Exists, F, FilteredRelation, OuterRef, Q

from ..core.responsibility import managers_in
from ..domain.amounts import format_money
from ..domain.proposals import Proposal
from ..domain.roles import DECIDERS, Role
from ..models import Agent, Limit, Pause, PauseStatus, Person, Review, Stage, Team, Thread, Version
from ..models.thread import NOT_OVER
from ..runtime.agents import runtime_for
from .approvals import Ceilings

Limits: TypeAlias = Mapping[UUID, Ceilings]
"""One person's limits, by team. It has every team that sets limits, even one that gives this person none."""


def limits_of(person: Person) -> Limits:
    return limits_of_each([person])[person.pk]


def limits_of_each(people: Sequence[Person]) -> Mapping[UUID, Limits]:
    """Each person's limits, by their id, from one query."""
    teams = Team.objects.filter(Exists(Limit.objects.filter(team=OuterRef("pk"))))
    teams = teams.annotate(own=FilteredRelation("limits", condition=Q(limits__person__in=people)))
    rows = teams.order_by().values_list("pk", "own__person", "own__currency", "own__amount")
    limited = {team_id for team_id, *_ in rows}
    found: dict[UUID, dict[UUID, dict[str, Decimal]]] = {each.pk: {team: {} for team in limited} for each in people}
    for team_id, person_id, currency, amount in rows:
        if person_id:
            found[person_id][team_id][currency] = amount
    return found


def ceilings_in(team_id: UUID, person: Person) -> Ceilings | None:
    """The most that the person may approve in this team, by currency. None if the team sets no limits."""
    limits = Limit.objects.filter(team=team_id).order_by("currency").values_list("person", "currency", "amount")
    if not limits:
        return None
    return {currency: amount for person_id, currency, amount in limits if person_id == person.pk}


def for_people() -> Q:
    """Reviews that wait for a person, and not for an allow rule or for the agent's promotion."""
    return Q(left_to_policy=False) & ~Q(agent__in=Agent.objects.filter(stage=Stage.INSPECT).values("pk"))


def of_removed_agents() -> Q:
    """The reviews for which `why_removed` gives a reason."""
    is_connected = Q(agent__server=None) | Q(agent__server__is_active=True)
    missing = Version.objects.filter(is_connected, is_available=False)
    on_missing = Exists(missing.filter(agent=OuterRef("agent"), name=OuterRef("version")))
    stranded = Pause.objects.filter(thread__in=Thread.objects.filter(NOT_OVER, on_missing), status=PauseStatus.WAITING)
    without_stable = missing.filter(name=F("agent__stable_version")).values("agent")
    return Q(pause__in=stranded.values("pk")) | Q(pause=None, agent__in=without_stable)


def why_removed(agent: Agent, thread: Thread | None = None) -> str:
    """Why no approval could reach this agent, or this thread's version of it, or "".

    A server that is only disconnected still gets decisions.
    """
    build = agent.build_of(thread.version) if thread else agent
    if build.is_available or (agent.server and not agent.server.is_active):
        return ""
    where = runtime_for(agent).graph_location
    return f"The graph of {agent} is no longer {where}, so an approval could go nowhere until it is back."


def why_no_rule_may_approve(review: Review, agent: Agent) -> str:
    """Why an allow rule must leave this review to people although it matches, or ""."""
    if review.undeclared and review.team.limits.exists():
        return "It has a number that may be money, and its team sets limits."
    return why_removed(agent)


def decidable_by(person: Person, limits: Limits) -> Q:
    """The reviews that wait for this person.

    It leaves out what is over their limit or has lost its agent, which they can still claim by hand to reject.
    """
    is_theirs = Q(assignee=None) | Q(assignee=person)
    return within_authority(person, limits) & for_people() & ~of_removed_agents() & is_theirs


def within_authority(person: Person, limits: Limits) -> Q:
    """The reviews that this person's role, teams and limits cover, and that they are not barred from."""
    if person.role not in DECIDERS or person.is_away:
        return Q(pk__in=[])
    limited = {team: ceilings for team, ceilings in limits.items() if team in person.team_ids}
    within = Q(team__in=[team for team in person.team_ids if team not in limited])
    for team, ceilings in limited.items():
        within |= Q(team=team, amount=None, undeclared="")
        for currency, most in ceilings.items():
            within |= Q(team=team, currency=currency, amount__range=(-most, most))
    barred = Q(requested_by=person) | Q(approvers__contains=[person.pk]) | Q(stood_down__contains=[person.pk])
    condition = within & ~barred & (Q(probe_for=None) | Q(probe_for=person))
    return condition if person.role == Role.MANAGER else condition & Q(managers_only=False)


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
    """Why the person may not release this amount, or "". `ceilings` is None in a team that sets no limits."""
    if ceilings is None:
        return ""
    if is_undeclared and not proposal.amount_fault:
        return (
            "It has a number that may be money, and this team sets limits. That is beyond everyone’s limit until an "
            "admin says which argument is the amount, or that none is. The admins have been asked."
        )
    amount = proposal.amount
    reason = ""
    if amount is None:
        if proposal.amount_fault:
            reason = f"{proposal.amount_fault} It cannot be checked against a limit."
    elif amount.currency not in ceilings:
        reason = f"{person.username} has no limit in {amount.currency}, and this team sets limits."
    elif abs(amount.value) > ceilings[amount.currency]:
        asked = format_money(amount.value.normalize(), amount.currency)
        limit = format_money(ceilings[amount.currency], amount.currency)
        reason = f"{asked} is over {person.username}’s limit of {limit}."
    return f"{reason} The admins have been asked." if reason and is_undeclared else reason


def why_unfit(review: Review, person: Person) -> str:
    """Why the review cannot be given to this person, or ""."""
    reason = obstacle(review, person, if_assigned=True)
    return reason or (over_limit(review.current.proposal, person, review.team_id) if review.amount is not None else "")


def fit_members(review: Review) -> list[Person]:
    """The members of the review's team to whom it could be given."""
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
    warnings = []
    if team.limits.exists() and not backup.limits.exists():
        warnings.append(f"{team} sets limits and {backup} does not, so no review with an amount will move to {backup}.")
    if not managers_in([backup.pk]):
        warnings.append(f"{backup} has no manager, so nobody would receive what escalates there.")
    return warnings

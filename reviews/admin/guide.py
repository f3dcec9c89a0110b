"""The guide on a new installation's admin page. Nothing is stored for it: each tick is read from the records."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.urls import reverse

from ..accounts.queries import invited_people
from ..core.access import require, reviews_for
from ..domain.roles import ADMINS, DECIDERS
from ..domain.words import counted, listed
from ..models import GENERAL, QUEUE_ORDER, Agent, Decision, Limit, Person, Review, ReviewStatus, Team

_NEW_FOR = timedelta(days=14)
"""From its first decision. After that an installation is at work, whichever steps it has left out."""
_MOST_NAMED = 3


@dataclass(frozen=True)
class Step:
    title: str
    text: str
    button: str = ""
    url: str = ""
    """Empty if the step waits for an earlier one, or needs nothing."""
    is_done: bool = False
    is_optional: bool = False


@dataclass(frozen=True)
class Guide:
    steps: list[Step]

    @property
    def required(self) -> list[Step]:
        return [step for step in self.steps if not step.is_optional]

    @property
    def done(self) -> list[Step]:
        return [step for step in self.required if step.is_done]

    @property
    def urls(self) -> list[str]:
        return [step.url for step in self.steps]

    @property
    def next_step(self) -> Step | None:
        return next((step for step in self.required if not step.is_done), None)


def guide_for(viewer: Person, *, now: datetime) -> Guide | None:
    """The guide. None once its steps are done or the installation is no longer new, and in the demo."""
    require(viewer, ADMINS)
    if viewer.is_demo or Decision.objects.filter(decided_at__lt=now - _NEW_FOR).exists():
        return None
    review = _a_review()
    steps = [
        _connect(review),
        _invite(),
        _declare(review),
        _set_limits(review),
        _write_rule(review),
        _decide(review, viewer),
    ]
    guide = Guide(steps)
    return guide if guide.next_step else None


def _reviews() -> QuerySet[Review]:
    return Review.objects.filter(probe_for=None).select_related("agent", "team").defer("frozen", "amended", "search")


def _a_review() -> Review | None:
    """The review at the top of the queue, or else any."""
    return _reviews().filter(status=ReviewStatus.OPEN).order_by(*QUEUE_ORDER).first() or _reviews().first()


def _deciders() -> QuerySet[Person]:
    return Person.objects.filter(role__in=DECIDERS, is_active=True)


def _connect(review: Review | None) -> Step:
    title = "Connect an agent"
    url = reverse("admin:agent-connect")
    if review:
        return Step(title, f"{review.agent} has sent a review.", "Connect an agent", url, is_done=True)
    agents = list(Agent.objects.all())
    if startable := [agent for agent in agents if agent.is_available and not agent.is_external]:
        text = f"{startable[0]} is connected. Give it something to do, so that it asks for its first review."
        return Step(title, text, "Start a thread", reverse("start-thread"))
    if agents:
        text = f"{agents[0]} has sent nothing yet. Run it with its snippet, or connect it again for a new one."
        return Step(title, text, "Connect an agent", url)
    text = "Say how your agent runs, and get a snippet to paste into it. This is done when its first review arrives."
    return Step(title, text, "Connect an agent", url)


def _invite() -> Step:
    title = "Invite people"
    url = reverse("admin:invite")
    count = _deciders().count()
    if not count:
        text = f"Reviewers and managers decide what an agent may do. They join {GENERAL} unless you say otherwise."
        return Step(title, text, "Invite people", url)
    text = f"You have {counted(count, 'colleague')} to decide reviews."
    if waiting := invited_people().filter(role__in=DECIDERS).count():
        text += f" Still to accept their invitation: {waiting}."
    return Step(title, text, "Invite people", url, is_done=True)


def _declare(review: Review | None) -> Step:
    title = "Say which argument is the amount"
    if review is None:
        return Step(title, "Limits and rules need to know. You can choose once the first review has arrived.")
    for agent in Agent.objects.select_related("policy"):
        if agent.policy and agent.policy.terms.amounts:
            text = f"{agent}: {agent.policy.terms.amounts[0].sentence}."
            return Step(title, text, "See the policy", agent.policy.get_absolute_url(), is_done=True)
    undeclared = (
        _reviews()
        .filter(frozen__isnull=False)
        .exclude(undeclared="")
        .order_by("agent_id", "undeclared", "number")
        .first()
    )
    if undeclared is None:
        return Step(title, "There is nothing to say: no review has a number that needs explaining.", is_done=True)
    text = f"{undeclared.agent} sent a number. Say whether it is money, so that the queue shows it and limits apply."
    return Step(title, text, "Choose the amount", reverse("admin:policy-amount", args=[undeclared.pk]))


def _set_limits(review: Review | None) -> Step:
    title = "Set how much each person may approve"
    limit = Limit.objects.select_related("team").first()
    if limit:
        text = f"{limit.team} has limits. A member without one can approve no amount."
        return Step(title, text, "Change limits", _limits_of(limit.team), is_done=True, is_optional=True)
    teams = Team.objects.filter(members__in=_deciders())
    team = (teams.filter(pk=review.team_id).first() if review else None) or teams.first()
    if team is None:
        return Step(title, "You can set limits once a team has a reviewer.", is_optional=True)
    text = f"Until you do, everyone who decides in {team} may approve any amount."
    return Step(title, text, "Set limits", _limits_of(team), is_optional=True)


def _limits_of(team: Team) -> str:
    return reverse("admin:reviews_team_change", args=[team.pk]) + "#limits-group"


def _write_rule(review: Review | None) -> Step:
    title = "Write a rule"
    if review is None or review.agent.policy is None:
        return Step(title, "Once an agent has sent a review, the editor offers its arguments.", is_optional=True)
    policy = review.agent.policy
    url = policy.get_absolute_url()
    if policy.rules:
        text = f"{review.agent} has {counted(len(policy.rules), 'rule')} in force."
        return Step(title, text, "See the rules", url, is_done=True, is_optional=True)
    text = "Ask for two people, raise the priority or refuse, by an amount, a word in the text or a changed IBAN."
    return Step(title, text, "Write a rule", url, is_optional=True)


def _decide(review: Review | None, viewer: Person) -> Step:
    title = "Decide a first review"
    if Decision.objects.filter(person__isnull=False).exists():
        return Step(title, "The first decision has been made.", is_done=True)
    rule = "An admin cannot decide reviews."
    how = "signs in, chooses “Claim next” in the queue, and decides."
    if review is None or review.status != ReviewStatus.OPEN:
        return Step(title, f"{rule} When one is waiting, a reviewer or a manager {how}")
    members = _deciders().filter(teams=review.team)
    names = [person.name for person in members[:_MOST_NAMED]]
    if not names:
        text = f"{rule} {review} waits for a reviewer or a manager in {review.team}, which has none yet."
        if not _deciders().exists():
            return Step(title, text)
        return Step(title, text, "Put someone in the team", reverse("admin:reviews_person_changelist"))
    if not members.exclude(pk__in=invited_people()).exists():
        text = f"{rule} This is done when {listed(names)} accepts their invitation, {how}"
        return Step(title, text, "See the invitations", reverse("admin:invite") + "#invited")
    text = f"{rule} This is done when {listed(names)} {how}"
    if reviews_for(viewer).filter(pk=review.pk).exists():
        return Step(title, text, "See what they will see", review.get_absolute_url())
    return Step(title, text, "See the team", reverse("admin:reviews_team_change", args=[review.team_id]))

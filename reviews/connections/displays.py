"""An admin's word on how an agent's actions are shown."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import require
from ..core.locks import lock_agent
from ..core.receipts import append
from ..domain.displays import ActionDisplay
from ..domain.errors import Conflict
from ..domain.proposals import Action, Proposal
from ..domain.roles import ADMINS
from ..domain.snapshots import Snapshot, blank_snapshot
from ..domain.values import as_text, digest
from ..models import Agent, Person, ReceiptKind, Review

_MOST_READ = 300


@dataclass(frozen=True)
class Example:
    """The latest call of an action."""

    snapshot: Snapshot
    review: Review | None
    """None if it is another team's. Each argument then holds only its own name."""


def recent_examples(agent: Agent, viewer: Person) -> dict[str, Example]:
    """An example of each action that the agent has lately asked for, by its name."""
    require(viewer, ADMINS)
    rows = Review.objects.filter(agent=agent, probe_for=None, frozen__isnull=False).only("frozen", "team", "title")
    examples: dict[str, Example] = {}
    for review in rows.order_by("-number")[:_MOST_READ].iterator(chunk_size=20):
        action = review.frozen["proposal"]["action"]
        earlier = examples.get(action["name"]) if action else None
        if action and review.team_id in viewer.team_ids and not (earlier and earlier.review):
            examples[action["name"]] = Example(review.snapshot, review)
        elif action and not earlier:
            examples[action["name"]] = Example(_without_values(review.snapshot.proposal), None)
    return dict(sorted(examples.items()))


def _without_values(real: Proposal) -> Snapshot:
    assert real.action is not None
    action = Action(name=real.action.name, args={name: f"({name})" for name in real.action.args})
    proposal = Proposal(title=real.action.name, allowed=real.allowed, action=action)
    return blank_snapshot("").model_copy(update={"proposal": proposal})


def version_of(agent: Agent, action: str) -> str:
    return digest(as_text(agent.display_of(action).as_json()))  # As text, since the arguments' order counts.


def set_display(*, agent_id: UUID, action: str, display: ActionDisplay, shown: str, by: Person, now: datetime) -> None:
    """Set how an action is shown in reviews that open from now on. `shown` is the version that the admin began from."""
    require(by, ADMINS)
    with transaction.atomic():
        agent = lock_agent(agent_id)
        if action in agent.settings.actions:
            raise Conflict("Its author has set this in merehaven.json, so it is changed there.")
        if shown != version_of(agent, action):
            raise Conflict("Someone has changed this since you opened the page. Saving again replaces theirs.")
        before = agent.display_of(action)
        agent.displays = (agent.displays or {}) | {action: display.as_written()}
        agent.save(update_fields=["displays"])
        details = {"change": "display", "action": action, "before": before.as_written(), "after": display.as_written()}
        append(
            ReceiptKind.AGENT, f"Changed how an action of {agent} is shown", details, by=by, at=now, agent_id=agent.pk
        )

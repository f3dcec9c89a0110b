"""A policy as plain data, and what its answer mapping would do."""

from dataclasses import dataclass

from ..domain.decisions import Submission
from ..domain.dialects import MAPPABLE, Answer
from ..domain.dialects.mapped import Mapped
from ..domain.mappings import AnswerMapping
from ..domain.proposals import Proposal
from ..domain.threads import Interrupt
from ..domain.values import Json, JsonObject
from ..models import Pause, Person, Policy
from .access import threads_for


def describe_policy(policy: Policy) -> JsonObject:
    return {
        "team": policy.team.name,
        "checklist": policy.checklist.name,
        "deadline_minutes": policy.deadline_minutes,
        "reasons": policy.reasons,
        "mapping": policy.mapping,
    }


@dataclass(frozen=True)
class Preview:
    pause: Pause
    proposal: Proposal | None
    """None if the mapping does not fit this payload."""
    replies: dict[str, Json]


def preview_mapping(policy: Policy, viewer: Person) -> list[Preview]:
    """How the policy would read the agent's latest free-form pauses, and what each decision would send."""
    threads = threads_for(viewer).filter(agent=policy.agent_id)
    pauses = Pause.objects.filter(thread__in=threads.values("pk"), dialect__in=MAPPABLE).select_related("thread")
    return [_preview(pause, policy.answer_mapping) for pause in pauses.order_by("-created_at")[:3]]


def _preview(pause: Pause, mapping: AnswerMapping | None) -> Preview:
    dialect = Mapped(Interrupt(pause.interrupt_id, pause.payload, pause.node), mapping)
    if not dialect.matches():
        return Preview(pause, None, {})
    (proposal,) = dialect.read()
    examples = (Submission(type=kind, message="(the reviewer’s message)") for kind in proposal.allowed)
    return Preview(pause, proposal, {given.type.value: dialect.write([Answer("", given)]).value for given in examples})

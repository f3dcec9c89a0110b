"""Steps that may have acted under an approval, and the terms on which a thread is run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from .agent_settings import AgentSettings
from .proposals import Action, Frozen
from .reasking import Shown
from .values import Json
from .words import listed

USUAL_STEP_LIMIT = 100
"""For a graph that has no `recursion_limit` of its own, unless the operator sets a limit."""
APPROVAL_NODE = "HumanInTheLoopMiddleware.after_model"
"""The node in which LangChain's middleware asks for decisions and reads them. It never acts."""
EFFECT = "merehaven_effect"
"""In the metadata of each node that `add_effect` adds: the action that it carries out, under the idempotency key."""
KEY_LISTENER = "__merehaven_key_listener"
"""In a hosted node's `configurable`: a function to call when the node takes an idempotency key."""


class Finding(StrEnum):
    """What a person found of a step that did not finish."""

    DID_NOT_ACT = "did_not_act"
    ACTED = "acted"


class UnfinishedStep(Frozen):
    """A step that began under an approval, and left no result."""

    attempt: str
    """Tells this start of the step from any other, so that a finding covers only the one that it was made of."""
    node: str
    calls: tuple[Action, ...] = ()
    """The tool calls that it was to make, as the model wrote them."""
    inside: tuple[str, ...] = ()
    """The nodes around it whose own code runs again from its first line when the thread goes on."""
    gives: Literal["tool_result", "state", "value", "nothing"] = "state"
    """What a person supplies in order to go on without it. With "nothing", it cannot be left out."""
    state_keys: tuple[str, ...] = ()
    """The keys that it can set, where those are known."""
    destinations: tuple[str, ...] = ()
    """The nodes among which it chooses the next by itself, with a `Command`."""
    error: str = ""
    """What it raised, if it got that far."""
    finding: Finding | None = None
    result: Json = None
    goes_to: str = ""

    @property
    def name(self) -> str:
        if self.calls:
            return "the tool " + listed((f"“{call.name}”" for call in self.calls), "and")
        return f"the step “{self.node}”"


class Gated(Frozen):
    """What waited for a person in one thread, and so must never run in a trial of its input."""

    tools: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()


@dataclass(frozen=True)
class RunTerms:
    """What the code beside a graph must know in order to hold one run to its reviews."""

    settings: AgentSettings = field(default_factory=AgentSettings)
    is_acting: bool = False
    """Whether an approval has been delivered since the thread last paused."""
    is_unrecorded: bool = False
    """Whether any step may have begun without leaving a record."""
    shown: Mapping[str, Shown] = field(default_factory=dict)
    """By interrupt id: each request of the current step that has been answered, or is about to be."""
    refused: Collection[str] = ()
    """While it is acting: those of them that were rejected."""
    findings: Mapping[str, UnfinishedStep] = field(default_factory=dict)
    """By attempt."""
    waives_questions: bool = False
    """Whether a person has let the nodes that no longer ask go on without an answer."""
    gated: Gated = field(default_factory=Gated)

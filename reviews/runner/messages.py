"""Everything that a worker and its runner say to each other.

The worker opens a *session* for one thread, and makes one call in it at a time. While a call is under way, the runner
makes requests of the worker, which alone can reach the database.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from ..domain.steps import RunTerms
from ..domain.values import Json, JsonObject
from .sources import GraphSource

Stored = tuple[str, bytes]
"""A value as the project's serializer gives it. The worker never looks inside."""

TAG = "merehaven"
"""The metadata key that marks a checkpoint as written by one of our runs."""
SENDS = "merehaven_sends"
"""The metadata key for the nodes that a checkpoint's `Send`s will run."""
NOTES = "|merehaven"
"""The namespace and the channel of the guard's notes."""


# From the worker.


@dataclass(frozen=True)
class Load:
    """The first message: import these graphs, and say Ready."""

    import_folders: tuple[Path, ...]
    graphs: tuple[GraphSource, ...]


@dataclass(frozen=True)
class Opening:
    """The thread that a session is about."""

    source: GraphSource
    thread_id: str
    to_run: bool = False
    context: JsonObject | None = None
    configurable: JsonObject = field(default_factory=dict)
    step_limit: int | None = None
    """The operator's, if there is one. It holds whatever the graph says."""
    is_traced: bool = False
    has_events: bool = False
    """Whether to report tokens and steps."""
    listener_due_in: float = 0
    """For how many seconds more a caller who has just started the thread may be about to ask for its tokens."""


@dataclass(frozen=True)
class Call:
    """Call a method of the session's thread. The first call of a session opens it."""

    session: int
    method: str
    arguments: list[Any]
    terms: RunTerms
    opening: Opening | None = None


@dataclass(frozen=True)
class Reply:
    request: int
    value: Any = None
    error: str = ""


@dataclass(frozen=True)
class Drain:
    """End the session's run at its next checkpoint."""

    session: int


@dataclass(frozen=True)
class Stop:
    """End the session's code now, and say Stopped if that is certain."""

    session: int


@dataclass(frozen=True)
class Close:
    session: int


# From the runner.


@dataclass(frozen=True)
class Ready:
    python: str
    langgraph: str
    broken: list[str]
    """Why each graph that could not be imported could not."""


@dataclass(frozen=True)
class Request:
    session: int
    number: int
    method: str
    arguments: list[Any]


class Fault(StrEnum):
    """The ways in which a call can fail."""

    RAISED = "raised"
    STEP_LIMIT = "step_limit"
    GRAPH_CHANGED = "graph_changed"
    MAY_HAVE_ACTED = "may_have_acted"
    NO_LONGER_ASKS = "no_longer_asks"
    GATED = "gated"
    DRAINED = "drained"


@dataclass(frozen=True)
class Failure:
    fault: str
    text: str = ""
    """The cause or, where the fault is about a node or a tool, its name."""
    is_transient: bool = False
    has_finished: bool = False
    """For NO_LONGER_ASKS: whether the node ran to its end."""
    may_ask: bool = False
    """For GATED: whether the tool might itself have paused."""
    frames: str = ""


@dataclass
class SpanRecord:
    """A node, a model call or a tool, for the worker to trace. Times are in nanoseconds."""

    id: str
    parent: str
    name: str
    kind: str
    attributes: dict[str, Any]
    began_at: int
    ended_at: int = 0
    error: str = ""


@dataclass(frozen=True)
class Result:
    session: int
    value: Any = None
    failure: Failure | None = None
    tokens: list[tuple[str, str, int]] = field(default_factory=list)
    """By model and direction."""
    spans: list[SpanRecord] = field(default_factory=list)
    events: list[tuple[str, Json]] = field(default_factory=list)
    """Those that have not been sent yet."""


@dataclass(frozen=True)
class Closed:
    """The session is over, and whatever its graph's factory opened is closed."""

    session: int


@dataclass(frozen=True)
class Stopped:
    """None of the session's code can run any more."""

    session: int
    was_interrupted: bool
    """Whether an exception was forced into its code, which can leave shared objects broken."""


@dataclass(frozen=True)
class Pulse:
    """Sent several times a second while any session is open."""

    blocked_for: float = 0
    """For how many seconds the event loop has been held by one piece of code."""
    blocked_by: str = ""
    """The graph whose code that is, if that is known."""
    blocking_session: int = 0


@dataclass(frozen=True)
class LogLine:
    logger: str
    level: int
    message: str


@dataclass(frozen=True)
class GraphInfo:
    """What registering a graph needs to know of it."""

    nodes: tuple[str, ...]
    """One in a subgraph is written `outer|inner`."""
    state_keys: tuple[str, ...]
    input_schema: JsonObject
    """What input is checked against."""
    input_shape: JsonObject
    """A schema that gives each input key's type, although LangGraph does not enforce it."""
    context_schema: JsonObject

"""The interface between Merehaven and an agent, however it is attached. `agents.runtime_for` gives its Runtime."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from ..domain.steps import Gated, RunTerms
from ..domain.threads import Checkpoint, Edge, Interrupt, Proceed, Resume, RunAttempt, ThreadState
from ..domain.values import Json, JsonObject
from ..models import Thread, Trouble
from .leases import HeldLease


class RunFailed(Exception):
    """A run ended in an error. Only a transient failure is tried again without a person."""

    def __init__(self, trouble: Trouble, cause: str, *, transient: bool = False) -> None:
        super().__init__(cause)
        self.trouble = trouble
        self.cause = cause
        self.transient = transient


class GraphChanged(RunFailed):
    def __init__(self, place: str) -> None:
        node = " in ".join(f"“{name}”" for name in reversed(place.split("|")))
        cause = f"The graph no longer has the node {node}, where this waits. Put it back and retry, or cancel."
        super().__init__(Trouble.GRAPH_CHANGED, cause)


class MayHaveActed(RunFailed):
    def __init__(self, cause: str) -> None:
        super().__init__(Trouble.MAY_HAVE_ACTED, cause)


class QuestionPassedBy(RunFailed):
    def __init__(self, node: str, *, before_sending: bool = False, has_finished: bool = False) -> None:
        cause = f"Run again, “{node}” no longer asks its question. It was given no answer, and the thread was stopped."
        if has_finished or before_sending:
            cause += " The step itself ran to its end, so check whether it acted."
        super().__init__(Trouble.NO_LONGER_ASKS, cause)
        self.before_sending = before_sending


class TrialStopped(Exception):
    """A trial run was stopped before a gated tool or node. `may_ask` if that might itself have paused."""

    def __init__(self, name: str, *, may_ask: bool) -> None:
        super().__init__(name)
        self.name = name
        self.may_ask = may_ask


class Drained(Exception):
    """The worker or the runner is stopping, and has left the run at a checkpoint for the next."""


class Cancelled(Exception):
    """The thread is being cancelled, and none of its code is running any more."""


class Unreachable(Exception):
    """The checkpoints or the Agent Server are out of reach. `is_alone` if the server answers for all else."""

    def __init__(self, cause: str, *, wait_seconds: float = 2, is_alone: bool = False) -> None:
        super().__init__(cause)
        self.wait_seconds = wait_seconds
        self.is_alone = is_alone


class LeaseLost(Unreachable):
    def __init__(self) -> None:
        super().__init__("The worker lost the database, and with it the right to run this thread.")


class Busy(Exception):
    """The Agent Server is running this thread, or another worker is polling that server."""


class Gone(Exception):
    """The Agent Server no longer has this thread."""


class ThreadReader(Protocol):
    def history(self, limit: int) -> list[Checkpoint]:
        """Read the latest checkpoints, oldest first."""

    def edges(self) -> list[Edge]:
        """Read the graph's edges. Call it after `history`."""


class ThreadRunner(ThreadReader, Protocol):
    """A thread whose lease is held. Each method that runs it returns once the run has paused or ended."""

    def state(self) -> ThreadState:
        """Read the thread's values and pauses. Breakpoints are reported only while it is not running."""

    def nodes_run(self, limit: int) -> tuple[str, ...]:
        """Name the nodes that ran in the latest checkpoints, in order."""

    def follow(self, terms: RunTerms) -> None:
        """Apply these terms to every later run."""

    def start(self, value: Json, *, tag: str) -> None:
        """Run the thread on new input. `tag` marks the run as ours, so that `settle` can find it."""

    def reply(self, interrupt: Interrupt, reply: Resume | Proceed, *, tag: str) -> None:
        """Deliver a decision to one pause, and run on."""

    def settle(self, attempt: RunAttempt) -> bool:
        """Finish an attempt that was cut short, never passing a newer breakpoint. False if it left no trace."""

    def carry_on(self, *, tag: str) -> None:
        """Run on from the last checkpoint, unless that is a breakpoint."""

    def ask_again(self, *, tag: str) -> None:
        """Discard any stuck answer, so that the paused node asks afresh."""

    def fork(self, source_thread_id: str, checkpoint_id: str, changes: JsonObject, *, tag: str) -> None:
        """Fill this empty thread from another's checkpoint, and run on."""

    def tokens_used(self) -> Mapping[tuple[str, str], int]:
        """Count the tokens used since the thread was opened, by model and direction. Call it once, at the end."""


class Runtime(Protocol):
    """One way to attach an agent. Pages use it too, so it imports LangGraph only when it opens a thread."""

    @property
    def runs_on(self) -> str:
        """Where the agent runs, as pages show it."""

    @property
    def graph_location(self) -> str:
        """Completes “The graph is no longer …”."""

    @property
    def how_to_make_available(self) -> str:
        """What to do about an agent that is not available, as a sentence with no full stop."""

    @property
    def uses_config_files(self) -> bool:
        """Whether `langgraph.json` gives the agent's graph, and `merehaven.json` its settings."""

    @property
    def owns_threads(self) -> bool:
        """Whether its threads' checkpoints are in our database, so that nobody else runs those threads."""

    @property
    def can_ask_skipped_question(self) -> bool:
        """Whether `ask_again` works on a node that ran again without asking its question."""

    def open(self, thread: Thread, lease: HeldLease) -> AbstractContextManager[ThreadRunner]:
        """Open a thread in order to run it."""

    def read(self, thread: Thread) -> AbstractContextManager[ThreadReader]:
        """Open a thread for reading, with no lease."""

    def trial(self, value: Json, gated: Gated, like: Thread | None = None) -> ThreadState:
        """Run a new thread as far as its first pause, and delete it. Raises TrialStopped before anything gated.

        It has the context and the `configurable` of the thread that it is `like`.
        """

    def erase(self, threads: Sequence[Thread]) -> None:
        """Delete the agent's own record of these threads, or queue that, in the caller's transaction."""

    def erasure_warning(self, thread_id: str) -> str:
        """What erasing the thread means outside Merehaven, as a sentence with no full stop, or ""."""

"""What operations may ask of an agent, hosted or remote."""

import hashlib
import itertools
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from ..domain.steps import Gated, RunTerms
from ..domain.threads import Attempt, Checkpoint, Edge, Interrupt, Proceed, Resume, ThreadState
from ..domain.values import Json, JsonObject
from ..models import Trouble


class RunFailed(Exception):
    """The graph stopped short. Only a transient failure is tried again without a person."""

    def __init__(self, trouble: Trouble, cause: str, *, transient: bool = False) -> None:
        super().__init__(cause)
        self.trouble, self.cause, self.transient = trouble, cause, transient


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
    """A trial came to a tool or a node that it must not run. `may_ask` if that might itself have paused."""

    def __init__(self, name: str, *, may_ask: bool) -> None:
        super().__init__(name)
        self.name = name
        self.may_ask = may_ask


class Drained(Exception):
    """This process is stopping, and has left the run at a checkpoint for the next worker."""


class Unreachable(Exception):
    """The checkpoints or the Agent Server are out of reach. `is_alone` if the server answers for all else."""

    def __init__(self, cause: str, *, wait_seconds: float = 2, is_alone: bool = False) -> None:
        super().__init__(cause)
        self.wait_seconds, self.is_alone = wait_seconds, is_alone


class Busy(Exception):
    """Another worker, or another client of the Agent Server, is running this thread."""


class Gone(Exception):
    """The Agent Server no longer has this thread."""


class ThreadReader(Protocol):
    def state(self) -> ThreadState:
        """Where the thread stands. Breakpoints are reported only of a thread at rest."""

    def history(self, limit: int) -> list[Checkpoint]:
        """The latest checkpoints, oldest first."""

    def edges(self) -> list[Edge]: ...


class ThreadRunner(ThreadReader, Protocol):
    """A thread under its lock. Each method that runs it returns once it is at rest again."""

    def follow(self, terms: RunTerms) -> None:
        """Hold whatever it is asked to do from now on to these terms."""

    def start(self, value: Json, *, tag: str) -> None: ...

    def reply(self, interrupt: Interrupt, reply: Resume | Proceed, *, tag: str) -> None: ...

    def settle(self, attempt: Attempt) -> bool:
        """Finish what the attempt began, never passing a newer breakpoint. False if it left no trace."""

    def carry_on(self, *, tag: str) -> None:
        """Run on from the last checkpoint, unless that is a breakpoint."""

    def ask_again(self, *, tag: str) -> None:
        """Discard any stuck answer, so that the paused node asks afresh."""

    def fork(self, source_thread_id: str, checkpoint_id: str, changes: JsonObject, *, tag: str) -> None:
        """Fill this empty thread from another's checkpoint, and run on."""

    def tokens_used(self) -> Mapping[tuple[str, str], int]:
        """By model and direction, since the lock was taken. Ask once, at the end."""


class Runtime(Protocol):
    def lock(self, thread_id: str) -> AbstractContextManager[ThreadRunner]:
        """Raises Busy if someone else holds the thread."""

    def read(self, thread_id: str) -> AbstractContextManager[ThreadReader]: ...

    def trial(self, value: Json, gated: Gated) -> ThreadState:
        """Run a new thread as far as its first pause, and delete it. Raises TrialStopped before anything gated."""


def nodes_run(history: Sequence[Checkpoint]) -> tuple[str, ...]:
    """The nodes that have run, in order. A checkpoint's `next` ran if a loop step follows it."""
    pairs = itertools.pairwise(history)
    ran = (node for before, after in pairs if after.source == "loop" for node in dict.fromkeys(before.next))
    return tuple(node for node in ran if not node.startswith("__"))


def run_lock(thread_id: str, server_url: str = "") -> str:
    return f"thread:{server_url}:{thread_id}" if server_url else f"thread:{thread_id}"


def lock_key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)

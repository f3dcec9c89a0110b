"""The Runtime of an external agent. We can neither run nor read its threads, so there is little to it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from ..domain.errors import Conflict
from ..domain.steps import Gated
from ..domain.threads import Checkpoint, Edge, ThreadState
from ..domain.values import Json
from ..models import Agent, Thread
from .base import ThreadReader, ThreadRunner
from .leases import HeldLease


class _NoHistory:
    def history(self, limit: int) -> list[Checkpoint]:
        return []

    def edges(self) -> list[Edge]:
        return []


def cannot_run(agent: Agent) -> Conflict:
    return Conflict(f"“{agent.name}” runs outside Merehaven and sends requests, so Merehaven cannot run it.")


@dataclass(frozen=True)
class ExternalRuntime:
    agent: Agent

    graph_location = "at its service"
    how_to_make_available = "Have its service send a request"
    uses_config_files = False
    owns_threads = False
    can_ask_skipped_question = False

    @property
    def runs_on(self) -> str:
        return f"the service {self.agent.service}"

    def open(self, thread: Thread, lease: HeldLease) -> AbstractContextManager[ThreadRunner]:
        raise cannot_run(self.agent)

    def read(self, thread: Thread) -> AbstractContextManager[ThreadReader]:
        return nullcontext(_NoHistory())

    def trial(self, value: Json, gated: Gated, like: Thread | None = None) -> ThreadState:
        raise cannot_run(self.agent)

    def erase(self, threads: Sequence[Thread]) -> None:
        """What the agent keeps is out of our reach."""

    def erasure_warning(self, thread_id: str) -> str:
        return "The agent’s own copy must be erased at its service"

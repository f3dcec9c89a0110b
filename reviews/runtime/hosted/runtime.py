"""The Runtime of an agent whose graph is named in a `langgraph.json`, and run by our worker."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from uuid import uuid4

from ...domain.steps import Gated, RunTerms
from ...domain.threads import ThreadState
from ...domain.values import Json
from ...models import Thread
from .. import catalog
from ..base import ThreadReader, ThreadRunner, Unreachable
from ..checkpoints.erasing import delete_checkpoints
from ..configfiles import GraphSource


@dataclass(frozen=True)
class HostedRuntime:
    agent_name: str

    runs_on = "Merehaven’s worker"
    graph_location = "in Merehaven’s configuration"
    how_to_make_available = "Start Merehaven with the --config that names it"
    uses_config_files = True
    owns_threads = True
    can_ask_skipped_question = True

    def lock_name(self, thread_id: str) -> str:
        return f"thread:{thread_id}"

    def lock(self, thread_id: str) -> AbstractContextManager[ThreadRunner]:
        from .thread import open_thread

        return open_thread(self._source(), thread_id, lock=self.lock_name(thread_id))

    def read(self, thread_id: str) -> AbstractContextManager[ThreadReader]:
        from .thread import open_thread

        return open_thread(self._source(), thread_id)

    def trial(self, value: Json, gated: Gated) -> ThreadState:
        thread_id = str(uuid4())
        try:
            with self.lock(thread_id) as thread:
                thread.follow(RunTerms(gated=gated))
                thread.start(value, tag="trial")
                return thread.state()
        finally:
            delete_checkpoints([thread_id])

    def erase(self, threads: Sequence[Thread]) -> None:
        delete_checkpoints([thread.graph_thread_id for thread in threads])

    def erasure_warning(self, thread_id: str) -> str:
        return ""

    def _source(self) -> GraphSource:
        source = catalog.sources().get(self.agent_name)
        if source is None:
            cause = f"The graph of “{self.agent_name}” is not loaded. {self.how_to_make_available}."
            raise Unreachable(cause, wait_seconds=10)
        return source

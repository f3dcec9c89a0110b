"""The Runtime of an agent whose graph is named in a `langgraph.json`, and run by our runners."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from django.conf import settings
from django.utils import timezone

from ...core import tracing
from ...domain.steps import Gated, RunTerms
from ...domain.threads import ThreadState
from ...domain.values import Json
from ...domain.versions import graph_key
from ...models import Agent, Thread
from ...runner.messages import Opening
from ...runner.sources import GraphSource
from .. import catalog, leases
from ..base import ThreadReader, ThreadRunner, Unreachable
from ..checkpoints.erasing import delete_checkpoints
from ..configfiles import Project
from ..leases import HeldLease
from . import fleet
from .history import AskedOfAWorker

if TYPE_CHECKING:
    from .thread import HostedThread

_TIME_TO_LISTEN = timedelta(seconds=0.25)
"""How long after starting a thread its caller may take to open the event stream, and still get every token."""


@dataclass(frozen=True)
class HostedRuntime:
    agent: Agent
    version: str

    runs_on = "Merehaven’s worker"
    graph_location = "in Merehaven’s configuration"
    uses_config_files = True
    owns_threads = True
    can_ask_skipped_question = True

    @property
    def how_to_make_available(self) -> str:
        advice = "Start Merehaven with the --config that names it"
        return f"{advice}, in the version that is needed. `merehaven doctor` says which" if self._has_others else advice

    @property
    def _has_others(self) -> bool:
        return self.agent.versions.exclude(name=self.version).exists()

    def open(self, thread: Thread, lease: HeldLease) -> AbstractContextManager[ThreadRunner]:
        may_be_listened_to = thread.started_by_id is not None and not thread.is_streamed
        due_in = thread.created_at + _TIME_TO_LISTEN - timezone.now()
        return self._open(
            thread,
            lease,
            has_events=thread.batch_id is None or thread.is_streamed,
            listener_due_in=min(due_in, _TIME_TO_LISTEN).total_seconds() if may_be_listened_to else 0,
        )

    def read(self, thread: Thread) -> AbstractContextManager[ThreadReader]:
        return nullcontext(AskedOfAWorker(thread)) if fleet.is_barred() else self._open(thread, None)

    def trial(self, value: Json, gated: Gated, like: Thread | None = None) -> ThreadState:
        thread_id = uuid4()
        trial = Thread(graph_thread_id=str(thread_id))
        if like:
            trial.context = like.context
            trial.configurable = like.configurable
        lease = leases.take(thread_id, self.agent.pk)
        assert lease is not None, "its id is new"
        try:
            with self._open(trial, lease) as thread:
                thread.follow(RunTerms(gated=gated))
                thread.start(value, tag="trial")
                return thread.state()
        finally:
            leases.release(lease)
            delete_checkpoints([str(thread_id)])

    def erase(self, threads: Sequence[Thread]) -> None:
        delete_checkpoints([thread.graph_thread_id for thread in threads])

    def erasure_warning(self, thread_id: str) -> str:
        return ""

    def _open(self, thread: Thread, lease: HeldLease | None, **options: Any) -> AbstractContextManager["HostedThread"]:
        found = catalog.find(graph_key(self.agent.name, self.version))
        if found is None:
            cause = f"The graph of “{self.agent.name}” is not loaded. {self.how_to_make_available}."
            raise Unreachable(cause, wait_seconds=10)
        return open_thread(*found, thread, store_part=self.agent.store, lease=lease, **options)


def open_thread(
    project: Project, source: GraphSource, thread: Thread, *, store_part: str, lease: HeldLease | None, **options: Any
) -> AbstractContextManager["HostedThread"]:
    from .storage import Storage
    from .thread import HostedThread

    allowed_types = (*source.storage.allowed_types, *settings.MEREHAVEN_ALLOWED_TYPES)
    opening = Opening(
        source=replace(source, storage=replace(source.storage, allowed_types=allowed_types)),
        thread_id=thread.graph_thread_id,
        to_run=lease is not None,
        context=thread.context,
        configurable=thread.configurable,
        step_limit=settings.MEREHAVEN_STEP_LIMIT,
        is_traced=tracing.tracer() is not None,
        **options,
    )
    return closing(HostedThread(project, opening, Storage(thread.graph_thread_id, store_part, lease)))

"""The Runtime of an agent on an Agent Server."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

from ...domain.steps import Gated
from ...domain.threads import ThreadState
from ...domain.values import Json
from ...models import Server, Thread
from ...models.erasure import RemoteDeletion
from ..base import ThreadReader, ThreadRunner

if TYPE_CHECKING:
    from .thread import RemoteThread


@dataclass(frozen=True)
class RemoteRuntime:
    server: Server
    graph_id: str

    graph_location = "on its Agent Server"
    how_to_make_available = "Reconnect its Agent Server"
    uses_config_files = False
    owns_threads = False
    # The server has no question left to ask, and would offer a review of the next step in its place.
    can_ask_skipped_question = False

    @property
    def runs_on(self) -> str:
        return self.server.url

    def lock_name(self, thread_id: str) -> str:
        return f"thread:{self.server.url}:{thread_id}"

    @contextmanager
    def lock(self, thread_id: str) -> Iterator[ThreadRunner]:
        """Keep our own workers apart. The server's other clients know nothing of this lock."""
        from .. import database

        with database.borrow(lock=self.lock_name(thread_id)):
            yield self._thread(thread_id)

    def read(self, thread_id: str) -> AbstractContextManager[ThreadReader]:
        return nullcontext(self._thread(thread_id))

    def trial(self, value: Json, gated: Gated) -> ThreadState:
        return self._thread(str(uuid4())).trial(value, gated)

    def erase(self, threads: Sequence[Thread]) -> None:
        """Queue each thread for `delete_remote`, which keeps trying until the server has deleted it."""
        for thread in threads:
            seen_at = max(thread.updated_at, thread.remote_updated_at or thread.updated_at)
            RemoteDeletion.objects.get_or_create(thread=thread, defaults={"seen_at": seen_at})

    def erasure_warning(self, thread_id: str) -> str:
        return f"Erasing it also deletes {thread_id} on {self.server}"

    def _thread(self, thread_id: str) -> "RemoteThread":
        from .server import AgentServer
        from .thread import RemoteThread

        return RemoteThread(AgentServer(self.server.url, self.server.api_key_variable), self.graph_id, thread_id)

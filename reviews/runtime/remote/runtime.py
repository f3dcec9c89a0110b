"""The Runtime of an agent on an Agent Server."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

from ...domain.steps import Gated
from ...domain.threads import ThreadState
from ...domain.values import Json
from ...models import Server, Thread
from ...models.erasure import RemoteDeletion
from ..base import ThreadReader, ThreadRunner
from ..leases import HeldLease

if TYPE_CHECKING:
    from .thread import RemoteThread


@dataclass(frozen=True)
class RemoteRuntime:
    server: Server
    graph_id: str
    assistant_id: str = ""
    """The assistant that starts new threads, if not the graph's default one."""

    graph_location = "on its Agent Server"
    how_to_make_available = "Reconnect its Agent Server"
    uses_config_files = False
    owns_threads = False
    # The server has no question left to ask, and would offer a review of the next step in its place.
    can_ask_skipped_question = False

    @property
    def runs_on(self) -> str:
        return self.server.url

    def open(self, thread: Thread, lease: HeldLease) -> AbstractContextManager[ThreadRunner]:
        """The lease keeps our own workers apart. The server's other clients know nothing of it."""
        return nullcontext(self.thread(thread.graph_thread_id, thread))

    def read(self, thread: Thread) -> AbstractContextManager[ThreadReader]:
        return nullcontext(self.thread(thread.graph_thread_id, thread))

    def trial(self, value: Json, gated: Gated, like: Thread | None = None) -> ThreadState:
        return self.thread(str(uuid4()), like).trial(value, gated)

    def erase(self, threads: Sequence[Thread]) -> None:
        """Queue each thread for `delete_remote`, which keeps trying until the server has deleted it."""
        for thread in threads:
            seen_at = max(thread.updated_at, thread.remote_updated_at or thread.updated_at)
            RemoteDeletion.objects.get_or_create(thread=thread, defaults={"seen_at": seen_at})

    def erasure_warning(self, thread_id: str) -> str:
        return f"Erasing it also deletes {thread_id} on {self.server}"

    def thread(self, thread_id: str, like: Thread | None = None) -> "RemoteThread":
        """A thread of the server. Its runs get the context and `configurable` of the one that it is `like`."""
        from .server import AgentServer
        from .thread import RemoteThread

        given = {"context": like.context, "configurable": like.configurable} if like else {}
        server = AgentServer(self.server.url, self.server.api_key_variable)
        given = {key: value for key, value in given.items() if value}
        return RemoteThread(server, self.graph_id, thread_id, given, self.assistant_id)

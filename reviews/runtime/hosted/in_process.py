"""The runner of the graphs that an app adds. They use Django, so it is a thread of the worker, and cannot be killed."""

import functools
import importlib.metadata
import platform
import threading

from django.db import connections

from ...runner import wire
from ...runner.graphs import loading
from ...runner.link import Link
from ...runner.loop import new_loop, run_for_ever
from ...runner.messages import Ready
from ...runner.sessions import Sessions
from ..configfiles import Project
from .runners import Lane, Runner

_making = threading.Lock()


class InProcessRunner(Runner):
    def __init__(self) -> None:
        super().__init__(Lane())
        loop = new_loop(after_each_call=connections.close_all)
        self._sessions = Sessions(Link(self.receive), loop)
        self.ready = Ready(platform.python_version(), importlib.metadata.version("langgraph"), [])
        threading.Thread(target=run_for_ever, args=[loop], name="graphs", daemon=True).start()

    def send(self, message: object) -> None:
        self._sessions.receive(wire.pack(message))

    def retire(self) -> None:
        """Do nothing, since there can be no other."""

    def has_children(self) -> bool:
        return False

    def kill(self) -> None:
        """Do nothing. A run that is being stopped then waits until its code has ended by itself."""


_the_one = functools.cache(InProcessRunner)


def in_process_runner() -> Runner:
    with _making:
        return _the_one()


def load(project: Project) -> None:
    """Import the added graphs ahead of their first runs."""
    for source in project.graphs:
        loading.load(source)
    in_process_runner()

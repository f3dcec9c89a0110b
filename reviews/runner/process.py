"""A runner as a process: its pipe, its logging and its import path."""

import gc
import importlib.metadata
import logging
import os
import platform
import signal
import socket
import sys
import traceback
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from queue import SimpleQueue

from . import stopping, wire
from .graph_errors import frames_of
from .graphs import loading
from .link import Link
from .loop import new_loop, run_for_ever
from .messages import Load, LogLine, Ready
from .sessions import Sessions

_OUR_PACKAGES = ("agents", "benchmarks", "merehaven", "reviews", "tests")
"""What a project may find of ours, if it runs on our interpreter."""


def serve(pipe: socket.socket) -> None:
    """Import the project's graphs, and then run them until the worker goes. The event loop has the main thread."""
    outbox: SimpleQueue[bytes] = SimpleQueue()
    stopping.start_own_thread("writer", wire.write_all, outbox, pipe)
    link = Link(outbox.put)
    logging.getLogger().addHandler(_ToWorker(link))
    logging.captureWarnings(True)
    incoming = wire.read_all(pipe.makefile("rb"))
    broken = _load(wire.unpack(next(incoming)))
    gc.freeze()  # Or else each full collection walks all that has been imported, while every run waits.
    loop = new_loop()
    sessions = Sessions(link, loop)
    stopping.own_the_process()
    link.send(Ready(platform.python_version(), importlib.metadata.version("langgraph"), broken))
    stopping.start_own_thread("reader", _read, incoming, sessions)
    run_for_ever(loop)


def _read(incoming: Iterator[bytes], sessions: Sessions) -> None:
    try:
        for data in incoming:
            sessions.receive(data)
    except Exception:
        traceback.print_exc()
    finally:
        os.killpg(0, signal.SIGKILL)


def _load(project: Load) -> list[str]:
    folders = [str(folder) for folder in project.import_folders]
    sys.path[:0] = folders
    sys.meta_path.insert(0, _ProjectFirst(folders))
    broken = []
    for source in project.graphs:
        try:
            loading.load(source)
        except loading.BrokenGraph as error:  # Its threads will say so, and the other graphs go on.
            broken.append(str(error))
    return broken


class _ProjectFirst:
    """Lets a project's `agents` or `reviews` win over ours even with no `__init__.py`. Python would prefer ours."""

    def __init__(self, folders: list[str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name not in _OUR_PACKAGES:
            return None
        holders = [Path(folder, name) for folder in self._folders if any(Path(folder, name).rglob("*.py"))]
        spec = PathFinder.find_spec(name, self._folders) if holders else None
        if spec and spec.origin is None:
            spec.submodule_search_locations = [str(holder) for holder in holders]
        return spec


class _ToWorker(logging.Handler):
    """Sends the project's log to the worker, which takes out secrets and writes it with its own."""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link

    def emit(self, record: logging.LogRecord) -> None:
        try:
            error = record.exc_info[1] if record.exc_info else None
            # With an error, the message often quotes its text, which may hold a customer's data.
            message = frames_of(error) if error else record.getMessage()[:4000]
            self._link.send(LogLine(record.name, record.levelno, message.encode(errors="replace").decode()))
        except Exception:
            self.handleError(record)

"""A rigged `merehaven up` in a temporary home, and the harness's ways of reaching it."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..stack import Api, Stack, keep_logs
from .browser import Browser
from .database import Database
from .shared_files import SETTING, SharedFiles
from .watcher import Watcher

_HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Site:
    stack: Stack
    files: SharedFiles
    database: Database
    watcher: Watcher
    tokens: Mapping[str, str]
    manager: Browser

    @property
    def auditor(self) -> Api:
        return Api(self.stack, self.tokens["auditor1"])

    def headers(self, name: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.tokens[name]}", "Content-Type": "application/json"}


@contextmanager
def rigged_site(*, log: Path | None = None) -> Iterator[Site]:
    """Start the stack with its faults patched in. `log` gets a copy of what it printed."""
    program = (sys.executable, "-m", f"{__package__}.rig")
    with ExitStack() as exits:
        stack = exits.enter_context(Stack("--demo", "--config", _HERE / "langgraph.json", program=program))
        files = SharedFiles(stack.folder / "shared-files")
        files.folder.mkdir(mode=0o700)
        stack.env |= {SETTING: str(files.folder), "PYTHONPATH": str(_HERE.parents[1])}
        stack.start()
        if log:
            exits.callback(keep_logs, [stack.folder], log)
        exits.callback((database := Database(stack.home)).close)
        exits.callback((watcher := Watcher(database)).stop)
        yield Site(stack, files, database, watcher, files.get("tokens"), Browser(stack.url, "manager1"))

"""The files through which the harness gives orders to the stack's processes, and hears what they did."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from .faults import Fault, Kind

SETTING = "FAULTS_FOLDER"
SECOND_WORKER = "second worker"
"""The file that asks `up` for one."""


class Safeguard(StrEnum):
    KEY = "idempotency key"
    RECORD = "record of begun steps"
    LEASE = "lease"


@dataclass(frozen=True)
class Orders:
    seed: int = 0
    odds: Mapping[str, float] = field(default_factory=dict)
    """For each kind of fault, its chance at each opportunity."""
    removed: str = ""
    """A safeguard to do without."""
    holds_tool: bool = False
    """Whether each call of the stock tool keeps running until these orders end."""


@dataclass(frozen=True)
class KillPoint:
    """Hold one thread at one write, for a process to be killed there. With no write named, only list them."""

    name: str
    thread: str
    what: str = ""
    nth: int = 0
    """Counted among writes of that kind, since parallel steps do not always write in the same order."""
    is_after: bool = False


@dataclass(frozen=True)
class SharedFiles:
    folder: Path

    @classmethod
    def from_environment(cls) -> "SharedFiles":
        return cls(Path(os.environ[SETTING]))

    def put(self, name: str, value: object) -> None:
        draft = self.folder / f"{name}.{os.getpid()}"
        draft.write_text(json.dumps(value))
        draft.replace(self.folder / name)

    def get(self, name: str) -> Any:
        try:
            return json.loads((self.folder / name).read_text())
        except FileNotFoundError:
            return None

    def append(self, name: str, value: object) -> None:
        """Append a line in one system call, so that neither a kill nor another process can split it."""
        with (self.folder / name).open("ab", buffering=0) as file:
            file.write(json.dumps(value).encode() + b"\n")

    def count(self, name: str) -> int:
        """Return the next number of a counter that all the processes share."""
        with (self.folder / name).open("ab", buffering=0) as file:
            file.write(b".")
            return file.tell()

    def lines(self, name: str) -> list[Any]:
        file = self.folder / name
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []

    @contextmanager
    def with_orders(self, orders: Orders) -> Iterator[None]:
        self.put("orders", asdict(orders))
        try:
            yield
        finally:
            self.put("orders", None)

    def orders(self) -> Orders:
        return Orders(**self.get("orders") or {})

    def set_kill_points(self, points: Sequence[KillPoint]) -> None:
        self.put("kill_points", {point.thread: asdict(point) for point in points})

    def kill_point(self, thread: str) -> KillPoint | None:
        found = (self.get("kill_points") or {}).get(thread)
        return KillPoint(**found) if found else None

    def report(self, fault: Fault) -> None:
        self.append("faults", asdict(fault))

    def faults(self) -> list[Fault]:
        return [Fault(**line | {"kind": Kind(line["kind"])}) for line in self.lines("faults")]

"""The stock tool's own count of its calls. It is a file, so it owes nothing to the product's database."""

import os
import time
from dataclasses import asdict, dataclass
from enum import StrEnum

from .record import Json
from .shared_files import SharedFiles


class Stage(StrEnum):
    CALLED = "tool’s call"
    ACTED = "tool’s act"


@dataclass(frozen=True)
class Mark:
    args: Json
    at: float
    pid: int = 0

    @property
    def reference(self) -> str:
        return str(self.args["reference"])


def add(stage: Stage, args: Json) -> None:
    SharedFiles.from_environment().append(stage.name, asdict(Mark(args, time.time(), os.getpid())))


def read(stage: Stage, files: SharedFiles) -> list[Mark]:
    return [Mark(**line) for line in files.lines(stage.name)]


def result_of(args: Json) -> str:
    """What the tool tells the agent once it has acted."""
    return f"paid {args['amount']} for {args['reference']}"

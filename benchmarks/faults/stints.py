"""When each process ran each thread, by the processes' own account. It owes nothing to the table of leases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations

from .shared_files import SharedFiles

FILE = "stints"


class Role(StrEnum):
    WORKER = "worker"
    RUNNER = "runner"


@dataclass(frozen=True)
class Stint:
    """A stretch of time in which a worker worked on a thread, or a runner ran its graph."""

    role: Role
    thread: str
    pid: int
    began_at: float
    last_seen_at: float


def read_stints(files: SharedFiles) -> list[Stint]:
    found: dict[str, Stint] = {}
    for name, role, thread, pid, at in files.lines(FILE):
        found[name] = replace(found.get(name, Stint(Role(role), thread, pid, at, at)), last_seen_at=at)
    return list(found.values())


def overlaps(stints: Sequence[Stint]) -> Iterator[str]:
    """Yield each time that two workers, or two runners, had one thread at once."""
    alike = defaultdict(list)
    for stint in stints:
        alike[stint.role, stint.thread].append(stint)
    for (role, thread), group in alike.items():
        for one, other in combinations(group, 2):
            seconds = min(one.last_seen_at, other.last_seen_at) - max(one.began_at, other.began_at)
            if one.pid != other.pid and seconds >= 0:
                yield f"The {role}s {one.pid} and {other.pid} both ran thread {thread} for {seconds:.3f} s."

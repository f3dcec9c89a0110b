"""Reading what a running stack holds: memory, connections, open files and disk."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import psycopg

from ..stack import Stack

_WORK_TABLES = (
    "django_session",
    "reviews_heartbeat",
    "reviews_historyrequest",
    "reviews_lease",
    "reviews_ring",
    "reviews_tally",
    "reviews_threadevent",
    "reviews_uncounted",
    "reviews_unindexed",
    "reviews_unsealed",
)
"""Their rows come and go. Every other table holds data, and grows with it."""


class Gauge(NamedTuple):
    name: str
    unit: str = ""


Reading = dict[Gauge, float]


def read(stack: Stack, database: psycopg.Connection[Any]) -> Reading:
    reading: Reading = defaultdict(float)
    for part, processes in _parts(stack).items():
        for process in processes:
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                # Its own memory only: PostgreSQL's shared buffers fill with the data, up to their fixed size.
                reading[Gauge(f"Memory, {part}", "MB")] += process.memory_full_info().uss / 1e6
                if part != "PostgreSQL":  # It opens a file for each table that it has read, up to a limit of its own.
                    reading[Gauge("Open files and sockets")] += process.num_fds()
                    reading[Gauge("Threads")] += process.num_threads()
    connections = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'"
    tables = "SELECT sum(pg_total_relation_size(name::regclass)) FROM unnest(%s::text[]) AS name"
    reading[Gauge("Database connections")] = database.execute(connections).fetchall()[0][0]
    table_bytes = int(database.execute(tables, [list(_WORK_TABLES)]).fetchall()[0][0])
    reading[Gauge("Disk, tables of work in hand", "MB")] = table_bytes / 1e6
    data = stack.home / "postgres/data"
    log = _bytes_in(data / "pg_wal")
    others = _bytes_in(stack.home) + _bytes_in(Path(stack.env["TMPDIR"])) - _bytes_in(data / "base") - log
    reading[Gauge("Disk, write-ahead log", "MB")] = log / 1e6
    reading[Gauge("Disk, other files in the home and temporary files", "MB")] = others / 1e6
    return dict(reading)


def _parts(stack: Stack) -> dict[str, list[psutil.Process]]:
    """Each part of the stack, with the processes that it has started."""
    runners = stack.runners()
    parts = {"runners": runners, "PostgreSQL": _family(stack.postgres())}
    for name in ("web", "worker", "scheduler"):
        head = stack.child(name)
        assert head, f"The {name} is not running."
        parts[name] = [process for process in _family(head) if process not in runners]
    return parts


def _family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def _bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += (Path(parent) / name).lstat().st_size
    return total

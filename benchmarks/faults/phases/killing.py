"""Killing one part of the stack with SIGKILL, and waiting for it to be brought back."""

import http.client
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from ...stack import alive, eventually
from ..client import TIMEOUT_SECONDS
from ..faults import Fault, Kind
from ..shared_files import SECOND_WORKER
from ..site import Site

PARTS = (Kind.WORKER, Kind.RUNNER, Kind.WEB, Kind.SCHEDULER, Kind.POSTGRES)
_NAMES = {Kind.WORKER: "worker", Kind.WEB: "web", Kind.SCHEDULER: "scheduler"}


def processes_of(part: Kind, site: Site) -> list[psutil.Process]:
    """The part's processes. PostgreSQL's first process comes first."""
    if part is Kind.POSTGRES:
        leader = site.stack.postgres()
        return [leader, *leader.children()]
    if part is Kind.RUNNER:
        return site.stack.runners()
    assert site.stack.process
    found = []
    for process in alive(psutil.Process(site.stack.process.pid).children()):
        with suppress(psutil.NoSuchProcess):
            if _NAMES[part] in process.cmdline():
                found += [process, *process.children()] if part is Kind.WEB else [process]
    return found


def kill_all(doomed: Sequence[psutil.Process]) -> float:
    """Kill the processes and wait until they have ended. Returns when they were killed."""
    at = time.time()
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: not alive(doomed))
    return at


def kill(part: Kind, doomed: Sequence[psutil.Process], site: Site) -> Fault:
    """Kill these processes of a part, and wait until others serve in their place."""
    at = kill_all(doomed)
    await_return(part, site, doomed)
    site.files.report(fault := Fault(part, at, back_at=time.time()))
    return fault


def add_second_worker(site: Site) -> None:
    site.files.put(SECOND_WORKER, True)
    await_return(Kind.WORKER, site, [])


def await_return(part: Kind, site: Site, dead: Sequence[psutil.Process]) -> None:
    """Wait until these processes have ended, and the part is serving in full."""
    eventually(lambda: not alive(dead))
    eventually(lambda: _is_back(part, site, dead), seconds=TIMEOUT_SECONDS)


def _is_back(part: Kind, site: Site, dead: Sequence[psutil.Process]) -> bool:
    if part is Kind.RUNNER:
        return any(site.files.get(f"{runner.pid}.ready") for runner in site.stack.runners())
    if part in (Kind.WORKER, Kind.SCHEDULER):
        wanted = 2 if part is Kind.WORKER and site.files.get(SECOND_WORKER) else 1
        query = "SELECT 1 FROM reviews_heartbeat WHERE part = %s AND split_part(process, ':', 2) = ANY(%s)"
        pids = [str(process.pid) for process in processes_of(part, site)]
        return len(site.database.rows(query, _NAMES[part], pids)) >= wanted
    with suppress(OSError, IndexError, psutil.NoSuchProcess, http.client.HTTPException):
        is_new = part is Kind.WEB or site.stack.postgres() not in dead
        return is_new and site.stack.request("/api/v1/stops/", headers=site.headers("manager1")).status == 200
    return False

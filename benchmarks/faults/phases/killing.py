"""Killing one part of the stack with SIGKILL, and waiting for `up` to bring it back."""

import http.client
import os
import signal
import time
from contextlib import suppress

import psutil

from ...stack import alive, eventually
from ..client import TIMEOUT_SECONDS
from ..faults import Fault, Kind
from ..site import Site

PARTS = (Kind.WORKER, Kind.WEB, Kind.SCHEDULER, Kind.POSTGRES)
_NAMES = {Kind.WORKER: "worker", Kind.WEB: "web", Kind.SCHEDULER: "scheduler"}


def kill(part: Kind, site: Site, *, spare_sessions: bool) -> Fault:
    """Kill a part. With `spare_sessions`, PostgreSQL loses only its first process, and the rest find out later."""
    if part is Kind.POSTGRES:
        leader = site.stack.postgres()
        doomed = [leader, *([] if spare_sessions else leader.children())]
        at = time.time()
        for process in doomed:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    else:
        leader = eventually(lambda: site.stack.child(_NAMES[part]))
        at = time.time()
        os.killpg(leader.pid, signal.SIGKILL)  # The worker's parent too, so this start is a cold one.
    await_return(part, site, leader)
    site.files.report(fault := Fault(part, at, back_at=time.time()))
    return fault


def await_return(part: Kind, site: Site, leader: psutil.Process) -> None:
    """Wait until this process has ended, and another serves in its place."""
    eventually(lambda: not alive([leader]))
    dead_at = time.time()
    eventually(lambda: _is_back(part, site, leader, dead_at), seconds=TIMEOUT_SECONDS)


def _is_back(part: Kind, site: Site, dead: psutil.Process, since: float) -> bool:
    if part in (Kind.WORKER, Kind.SCHEDULER):
        query = "SELECT 1 FROM reviews_heartbeat WHERE part = %s AND seen_at > to_timestamp(%s)"
        return bool(site.database.rows(query, _NAMES[part], since))
    with suppress(OSError, IndexError, psutil.NoSuchProcess, http.client.HTTPException):
        is_new = part is Kind.WEB or site.stack.postgres() != dead
        return is_new and site.stack.request("/api/v1/stops/", headers=site.headers("manager1")).status == 200
    return False

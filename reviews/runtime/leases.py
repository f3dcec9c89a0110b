"""Leases: the right to run one thread, which costs a row and no connection.

Each write of a checkpoint checks the lease's token. A process renews all of its leases on one connection, which also
holds an advisory lock. Its leases pass to others only when that lock is free, and its code has surely stopped: either
the process is gone, or it has been silent for twice as long as it takes to stop its own runs.
"""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

import psutil
import psycopg
from django.db import connection

from ..models import Agent, Lease, Precedence
from . import catalog, database

LAPSE_SECONDS = 15
"""A process that has been unable to renew a lease for this long stops that run."""
_RENEW_SECONDS = 2
_SKEW = timedelta(seconds=1)
"""Another machine's clock may be a little ahead, and its work is due all the same."""
_CANCEL_CHANNEL = "merehaven_cancel"

logger = logging.getLogger(__name__)


@dataclass
class HeldLease:
    """A lease of this process."""

    thread_id: UUID
    agent_id: UUID
    token: UUID
    precedence: int
    renewed_at: float = field(default_factory=time.monotonic)
    is_cancelled: bool = False
    """Whether someone has asked for its thread to be cancelled."""
    is_lost: bool = False
    on_change: Callable[[], None] = lambda: None
    """Called, on another thread, when either of those is set."""

    def lose(self) -> None:
        self.is_lost = True
        self.on_change()


_held: dict[UUID, HeldLease] = {}
"""By token."""


def _this_host() -> str:
    """Names the place within which process ids mean the same. Containers can share a host name."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.readlink() if namespace.exists() else ''}".strip()


class _Keeper:
    """The connection and the threads that keep this process's leases."""

    _RENEW = """
        WITH renewed AS (UPDATE reviews_lease SET renewed_at = now() WHERE token = ANY(%s) RETURNING thread_id, token)
        SELECT token, EXISTS(SELECT FROM reviews_thread WHERE id = thread_id AND cancelling <> '') AS is_cancelled
        FROM renewed
    """
    _DROP_STRAYS = """
        DELETE FROM reviews_lease
        WHERE holder = %s AND token <> ALL(%s) AND abs(extract(epoch FROM now() - renewed_at)) > 4
    """

    def __init__(self) -> None:
        self.about = {"holder": secrets.randbits(63), "host": _this_host(), "pid": os.getpid()}
        self.is_closed = threading.Event()
        self._connection = self._connect()
        for job in (self._keep, self._watch_for_lapses):
            threading.Thread(target=job, name="leases", daemon=True).start()

    def _connect(self) -> database.Connection:
        direct = database.connect()
        direct.execute("SET synchronous_commit = off")
        direct.execute("SELECT pg_advisory_lock_shared(%s)", [self.about["holder"]])
        direct.execute(f"LISTEN {_CANCEL_CHANNEL}")
        return direct

    def _keep(self) -> None:
        while not self.is_closed.is_set():
            try:
                if self._connection.closed:
                    self._connection = self._connect()
                self._renew()
                list(self._connection.notifies(timeout=_RENEW_SECONDS, stop_after=1))
            except psycopg.Error:
                self._connection.close()
                time.sleep(0.25)
        self._connection.close()

    def _renew(self) -> None:
        asked_at = time.monotonic()
        leases = dict(_held)
        self._connection.execute(self._DROP_STRAYS, [self.about["holder"], list(leases)])  # Left by an outage.
        rows = self._connection.execute(self._RENEW, [list(leases)]).fetchall() if leases else []
        for row in rows:
            lease = leases.pop(row["token"])
            lease.renewed_at = asked_at
            if row["is_cancelled"] and not lease.is_cancelled:
                lease.is_cancelled = True
                lease.on_change()
        for lease in leases.values():
            lease.lose()

    def _watch_for_lapses(self) -> None:
        """It has its own thread, since a renewal can hang for minutes on a connection that has been cut."""
        while not self.is_closed.wait(1):
            for lease in list(_held.values()):
                if time.monotonic() - lease.renewed_at > LAPSE_SECONDS and not lease.is_lost:
                    lease.lose()


_starting = threading.Lock()
_keeper: _Keeper | None = None


def close() -> None:
    """Stop keeping leases. The next one that is taken starts again."""
    global _keeper
    with _starting:
        if _keeper:
            _keeper.is_closed.set()
        _keeper = None


_TAKE = """
    INSERT INTO reviews_lease (thread_id, agent_id, precedence, token, holder, host, pid)
    SELECT *, gen_random_uuid(), %(holder)s, %(host)s, %(pid)s FROM ({candidates}) AS candidates
    ON CONFLICT DO NOTHING RETURNING thread_id, agent_id, token, precedence
"""
_RUNNING = "SELECT count(*) FROM reviews_lease WHERE agent_id = %(agent)s"
_ON_OTHER_WORKERS = """
    SELECT name FROM reviews_version
    WHERE agent_id = %(agent)s AND is_available AND %(is_hosted)s AND name <> ALL(%(here)s::text[])
"""
_DUE = f"""
    SELECT id, agent_id, precedence FROM reviews_thread
    WHERE agent_id = %(agent)s AND precedence <= %(precedence)s
      AND wake_at <= %(due)s AND (retry_at IS NULL OR retry_at <= %(now)s)
      AND id NOT IN (SELECT thread_id FROM reviews_lease)
      AND version NOT IN ({_ON_OTHER_WORKERS})
    ORDER BY precedence, wake_at
    LIMIT least(%(most)s, greatest(0, %(limit)s - ({_RUNNING})))
"""


def _execute(statements: list[str], parameters: dict[str, Any]) -> list[Any]:
    """Run the statements in one transaction and one round trip, and return the rows of each."""
    with connection.cursor() as cursor:
        cursor.execute(";".join(statements), parameters)
        results = [cursor.fetchall()]
        while cursor.nextset():
            results.append(cursor.fetchall())
    return results


def _this_holder() -> dict[str, object]:
    global _keeper
    with _starting:
        _keeper = _keeper or _Keeper()
        return _keeper.about


def _hold(rows: list[Any]) -> list[HeldLease]:
    leases = [HeldLease(*row) for row in rows]
    _held.update({lease.token: lease for lease in leases})
    return leases


def take(thread_id: UUID, agent_id: UUID) -> HeldLease | None:
    """Take one thread's lease, whatever its agent's limit. None if someone holds it."""
    statement = _TAKE.format(candidates="SELECT %(thread)s::uuid, %(agent)s::uuid, %(precedence)s")
    about = {"thread": thread_id, "agent": agent_id, "precedence": Precedence.SINGLE.value}
    (rows,) = _execute([statement], _this_holder() | about)
    return next(iter(_hold(rows)), None)


def take_due(agent: Agent, precedence: Precedence, *, most: int, now: datetime) -> tuple[list[HeldLease], bool]:
    """Take leases on an agent's most pressing threads, down to this precedence, as far as its limit allows.

    Returns them, and whether the limit leaves room for more.
    """
    limit = agent.runs_at_once
    if precedence is Precedence.BATCH:
        limit -= limit // 10  # So that a single thread need not wait for one of a batch to end.
    parameters = {
        "key": database.lock_key(f"leases:{agent.pk}"),
        "agent": agent.pk,
        "precedence": precedence.value,
        "due": now + _SKEW,
        "now": now,
        "most": most,
        "limit": limit,
        "is_hosted": agent.is_hosted,
        "here": catalog.versions_of(agent.name),
    }
    statements = ["SELECT pg_advisory_xact_lock(%(key)s)", _TAKE.format(candidates=_DUE), _RUNNING]
    _, rows, [(running,)] = _execute(statements, _this_holder() | parameters)
    return _hold(rows), running < limit


def release(lease: HeldLease) -> None:
    """Give a lease up, once none of its thread's code can run. If the database is away, the keeper does it later."""
    _held.pop(lease.token, None)
    # A crash may lose this commit. The keeper then deletes the lease, which is no longer held.
    statements = "SET LOCAL synchronous_commit = off; DELETE FROM reviews_lease WHERE thread_id = %s AND token = %s"
    with connection.cursor() as cursor:
        cursor.execute(statements, [lease.thread_id, lease.token])


def announce_cancelling() -> None:
    """Have every worker look at its leases, once this transaction has committed."""
    with connection.cursor() as cursor:
        cursor.execute(f"NOTIFY {_CANCEL_CHANNEL}")


def release_abandoned() -> None:
    """Delete the leases of processes that have surely stopped running them."""
    query = """
        SELECT holder, host, pid, abs(extract(epoch FROM now() - max(renewed_at)))
        FROM reviews_lease GROUP BY holder, host, pid HAVING pg_try_advisory_xact_lock(holder)
    """
    with connection.cursor() as cursor:
        cursor.execute(query)
        unlocked = cursor.fetchall()
    for holder, host, pid, silent_for in unlocked:
        if silent_for > 2 * LAPSE_SECONDS or (host == _this_host() and _is_gone(pid)):
            Lease.objects.filter(holder=holder).delete()
            logger.warning("The threads of a worker that has stopped (%s, process %s) are free again.", host, pid)


def _is_gone(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True

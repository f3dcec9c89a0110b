"""Only the holder of a thread's lease can run it, and a lease passes on only once its code has stopped."""

import os
import subprocess
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from benchmarks.stack import eventually
from merehaven.pooling import connect
from reviews.models import Lease, Precedence, Thread
from reviews.runtime import leases
from reviews.runtime.base import LeaseLost
from reviews.runtime.checkpoints.erasing import count_checkpoints

from ..graphs.outside import chain
from ..world import at_once


@pytest.fixture(autouse=True)
def _forget_leases():
    yield
    leases._held.clear()


def take_due(agent, precedence=Precedence.BATCH, most=100):
    return [lease.thread_id for lease in leases.take_due(agent, precedence, most=most, now=timezone.now())[0]]


def queued(world, *precedences):
    threads = [world.start("question", run=False) for _ in precedences]
    for thread, precedence in zip(threads, precedences, strict=True):
        Thread.objects.filter(pk=thread.pk).update(precedence=precedence)
    return [thread.pk for thread in threads]


def test_deliveries_go_first_and_batches_last(world):
    agent = world.host("question")
    batch, single, later_single, delivery = queued(world, 2, 1, 1, 0)
    assert [take_due(agent, most=1) for _ in range(5)] == [[delivery], [single], [later_single], [batch], []]


def test_workers_together_keep_an_agents_limit_and_take_no_thread_twice(world):
    agent = world.host("question", runs_at_once=5)
    queued(world, *[Precedence.SINGLE] * 12)
    taken = [each for found in at_once(*[lambda: take_due(agent, Precedence.SINGLE, 2)] * 6) for each in found]
    assert len(taken) == len(set(taken)) == 5


def test_a_batch_leaves_room_for_a_single_thread(world):
    agent = world.host("question", runs_at_once=10)
    queued(world, *[Precedence.BATCH] * 11)
    assert len(take_due(agent)) == 9
    single = queued(world, Precedence.SINGLE)
    assert take_due(agent, Precedence.SINGLE) == single


def test_a_worker_whose_lease_has_passed_on_writes_nothing(world):
    thread = world.start("question", run=False)
    with world.holding(thread) as runner:
        Lease.objects.update(token=uuid4())
        with pytest.raises(LeaseLost):
            runner.start({"log": []}, tag="")
    assert count_checkpoints([thread.graph_thread_id]) == {}


def test_a_run_goes_on_through_a_short_loss_of_the_database(world):
    ran = []

    def cut_every_connection(state):
        ran.append(1)
        with connect() as direct:
            others = "pg_stat_activity WHERE datname = current_database() AND pid NOT IN (pg_backend_pid(), %s)"
            direct.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM {others} AND state = 'idle'", [ours])

    world.host("cutter", chain(cut_every_connection, ("tell", lambda _: {"text": "done"})))
    ours = connection.connection.info.backend_pid
    thread = world.start("cutter")
    assert (thread.status, thread.values["text"], ran) == ("finished", "done", [1])
    connection.pool.drain()


def test_a_lease_that_cannot_be_renewed_is_lost(world, monkeypatch):
    lease = leases.take(uuid4(), uuid4())
    monkeypatch.setattr(leases._Keeper, "_renew", lambda _: None)
    monkeypatch.setattr(leases, "LAPSE_SECONDS", 0)
    eventually(lambda: lease.is_lost, seconds=5)


def dead_pid():
    with subprocess.Popen(["true"]) as process:
        return process.pid


@pytest.mark.parametrize(
    ("is_connected", "is_here", "is_dead", "silent_for", "is_released"),
    [
        (False, True, True, 0, True),
        (False, True, False, 20, False),  # It may have lost only the database, and still be stopping its runs.
        (False, False, True, 20, False),
        (False, False, False, 31, True),
        (True, False, False, 3600, False),  # It may be frozen, with its runners still running.
    ],
)
def test_only_an_abandoned_lease_is_released(database, is_connected, is_here, is_dead, silent_for, is_released):
    Lease.objects.create(
        thread_id=uuid4(),
        agent_id=uuid4(),
        token=uuid4(),
        precedence=1,
        holder=77,
        host=leases._this_host() if is_here else "elsewhere",
        pid=dead_pid() if is_dead else os.getpid(),
        renewed_at=timezone.now() - timedelta(seconds=silent_for),
    )
    with connect() as holder:
        if is_connected:
            holder.execute("SELECT pg_advisory_lock_shared(77)")
        leases.release_abandoned()
    assert Lease.objects.exists() != is_released

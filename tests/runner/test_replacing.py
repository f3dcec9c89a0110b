"""A runner that crashes, blocks or grows is replaced, and other threads go on."""

import time

import psutil
import pytest
from django.test import Client

from benchmarks.stack import alive, eventually
from reviews.models import Part, Thread
from reviews.monitoring.heartbeats import beat


def readiness():
    beat(Part.WORKER)
    return Client().get("/readyz").json()


def without_waiting(world, thread):
    """Work on the thread until it is at rest, skipping each wait before a retry."""
    while not (thread := world.work(thread)).is_at_rest:
        Thread.objects.filter(pk=thread.pk).update(retry_at=None)
    return thread


def test_a_graph_that_keeps_crashing_gives_up_and_takes_no_other_with_it(world, unruly, meanwhile, tmp_path):
    innocent = world.start("waits", {"folder": str(tmp_path), "seconds": 2}, run=False)
    running = meanwhile(innocent)
    eventually((tmp_path / "began").exists)
    guilty = world.start("crashes", {"folder": str(tmp_path)}, run=False)
    assert (meanwhile(guilty).result().trouble, running.result().trouble) == ("retrying", "retrying")

    guilty = without_waiting(world, guilty)

    assert (guilty.status, guilty.trouble, "exited with code 3" in guilty.cause) == ("failed", "gave_up", True)
    assert without_waiting(world, innocent).status == "waiting"
    assert len((tmp_path / "began").read_text().split()) == 2
    assert "of “graphs/unruly” crashed, and was replaced: it exited with code 3." in readiness()["notes"][0]


def test_a_step_that_crashes_under_an_approval_runs_once_and_waits_for_a_person(world, unruly, tmp_path):
    thread = world.start("crashes_booking", {"folder": str(tmp_path)})
    world.decide(world.review(thread), "respond", message="Yes")
    thread = without_waiting(world, thread)
    assert (thread.trouble, len((tmp_path / "crashed").read_text().split())) == ("may_have_acted", 1)


@pytest.mark.parametrize("name", ["blocks", "holds_the_interpreter"])
def test_a_decision_does_not_wait_for_a_blocked_runner(world, unruly, meanwhile, tmp_path, name):
    other = world.start("asks", {})
    blocked = meanwhile(world.start(name, {"folder": str(tmp_path), "seconds": 12}, run=False))
    eventually((tmp_path / "began").exists)

    world.decide(world.review(other), "respond", message="Yes", deliver=False)

    assert meanwhile(other).result().status == "finished"
    ready = readiness()
    assert (blocked.done(), ready["runners"], "does not answer" in ready["notes"][0]) == (False, False, True)
    assert (blocked.result().status, len((tmp_path / "began").read_text().split())) == ("waiting", 1)


def test_a_graph_that_has_blocked_its_runner_is_kept_apart(world, unruly, tmp_path):
    for seconds in (4, 0):
        world.start("blocks", {"folder": str(tmp_path), "seconds": seconds})
    first, second = map(int, (tmp_path / "began").read_text().split())

    assert first == second != world.start("looks", {}).values["seen"]["pid"]
    ready = readiness()
    assert (ready["runners"], "was blocked by “blocks”" in ready["notes"][0]) == (True, True)


def test_time_lost_to_another_graphs_blocking_does_not_count(world, unruly, meanwhile, settings, tmp_path):
    settings.MEREHAVEN_TIME_LIMIT_SECONDS = 5
    innocent = meanwhile(world.start("waits", {"folder": str(tmp_path), "name": "other ", "seconds": 4}, run=False))
    eventually((tmp_path / "other began").exists)
    time.sleep(3.2)
    meanwhile(world.start("blocks", {"folder": str(tmp_path), "seconds": 2.5}, run=False)).result()
    assert (innocent.result().status, innocent.result().trouble) == ("waiting", "")


def test_a_runner_that_grows_is_replaced_and_its_run_goes_on_in_the_next(world, unruly, settings):
    settings.MEREHAVEN_RUNNER_MEMORY_MB = 50
    first = psutil.Process(world.start("looks", {}).values["seen"]["pid"])
    time.sleep(0.5)  # For its size to be noted.

    thread = without_waiting(world, world.start("grows", {}))

    assert (thread.status, thread.values["seen"]["pid"] != first.pid) == ("finished", True)
    eventually(lambda: not alive([first]))
    assert "grew by more than MEREHAVEN_RUNNER_MEMORY_MB" in readiness()["notes"][0]


def test_a_task_that_outlives_its_run_cannot_block_others_for_ever(world, unruly, settings, tmp_path):
    settings.MEREHAVEN_TIME_LIMIT_SECONDS = 4
    world.start("leaves_a_task", {"folder": str(tmp_path), "seconds": 600})
    thread = world.start("waits", {"folder": str(tmp_path), "name": "other ", "seconds": 2})
    assert without_waiting(world, thread).status == "waiting"

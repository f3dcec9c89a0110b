"""What is shown as stopped has stopped."""

import threading
import time

import pytest
from django.utils import timezone

from benchmarks.stack import eventually
from reviews.models import Alarm, Thread
from reviews.runtime import leases
from reviews.runtime.hosted.calls import OpenCall
from reviews.threads.cancel import cancel
from reviews.threads.intervene import intervene
from reviews.threads.queries.attention import Remedy

STUBBORN = ["waits", "sleeps", "blocks", "swallows", "starts_a_thread", "starts_a_process", "holds_the_interpreter"]
SECONDS = 5


def assert_never_books(folder):
    began_at = (folder / "began").stat().st_mtime
    time.sleep(max(0, began_at + SECONDS + 0.5 - time.time()))
    assert not (folder / "booked").exists()


@pytest.mark.parametrize("name", STUBBORN)
def test_a_run_past_its_time_limit_never_books(world, unruly, settings, tmp_path, name):
    settings.MEREHAVEN_TIME_LIMIT_SECONDS = 1
    thread = world.start(name, {"folder": str(tmp_path), "seconds": SECONDS})
    assert (thread.status, thread.trouble) == ("failed", "time_limit")
    assert_never_books(tmp_path)
    if name == "swallows":
        assert "to be sure of stopping a run of “swallows”" in "".join(unruly.incidents)


@pytest.mark.parametrize("name", STUBBORN)
def test_a_cancelled_run_never_books(world, unruly, meanwhile, tmp_path, name):
    thread = world.start(name, {"folder": str(tmp_path), "seconds": SECONDS}, run=False)
    running = meanwhile(thread)
    eventually((tmp_path / "began").exists)

    asked = cancel(thread_id=thread.pk, by=world.service, now=timezone.now())

    assert (asked.status, bool(asked.cancelling)) == ("running", True)
    assert (running.result().status, running.result().cause) == ("cancelled", "service1 cancelled the thread.")
    assert_never_books(tmp_path)
    assert (world.open_reviews(thread), Alarm.objects.count()) == ([], 0)


def test_cancelling_an_approved_step_says_that_it_may_have_acted(world, unruly, meanwhile, tmp_path):
    thread = world.start("books", {"folder": str(tmp_path), "seconds": SECONDS})
    world.decide(world.review(thread), "respond", message="Yes", deliver=False)
    running = meanwhile(thread)
    eventually((tmp_path / "began").exists)

    cancel(thread_id=thread.pk, by=world.manager, now=timezone.now())

    assert (running.result().status, thread.pauses.get().status) == ("cancelled", "applied")
    assert "the step “sleep” ran under an approval" in Alarm.objects.get(thread=thread).text
    assert "may have acted" in running.result().cause
    assert_never_books(tmp_path)


def test_another_run_reaches_its_checkpoint_before_the_runner_is_killed(world, unruly, meanwhile, tmp_path):
    innocent = world.start("books", {"folder": str(tmp_path), "name": "other ", "seconds": 3})
    world.decide(world.review(innocent), "respond", message="Yes", deliver=False)
    guilty = world.start("swallows", {"folder": str(tmp_path), "seconds": 60}, run=False)
    runs = [meanwhile(innocent), meanwhile(guilty)]
    eventually(lambda: (tmp_path / "began").exists() and (tmp_path / "other began").exists())

    cancel(thread_id=guilty.pk, by=world.service, now=timezone.now())
    time.sleep(1.5)
    assert Thread.objects.get(pk=guilty.pk).status == "running"

    assert runs[1].result().status == "cancelled"
    runs[0].result()
    assert (world.work(innocent).status, len((tmp_path / "other began").read_text().split())) == ("finished", 1)
    assert unruly.incidents == {}


def test_cancelling_an_async_run_leaves_its_runner_alone(world, unruly, meanwhile, tmp_path):
    thread = world.start("waits", {"folder": str(tmp_path), "seconds": 60}, run=False)
    running = meanwhile(thread)
    eventually((tmp_path / "began").exists)
    cancel(thread_id=thread.pk, by=world.service, now=timezone.now())

    assert running.result(timeout=3).status == "cancelled"
    assert world.start("looks", {}).values["seen"]["pid"] == int((tmp_path / "began").read_text())


def test_a_retried_step_is_stopped_before_its_thread_is_cancelled(world, unruly, meanwhile, tmp_path):
    folder = tmp_path / "missing at first"
    thread = world.start("books", {"folder": str(folder), "seconds": SECONDS})
    world.decide(world.review(thread), "respond", message="Yes")
    folder.mkdir()
    (step,) = world.work(thread).unfinished
    intervene(thread_id=thread.pk, remedy=Remedy.RETRY, attempt=step.attempt, by=world.manager, now=timezone.now())
    running = meanwhile(thread)
    eventually((folder / "began").exists)

    assert cancel(thread_id=thread.pk, by=world.service, now=timezone.now()).status == "running"

    assert running.result().status == "cancelled"
    assert_never_books(folder)


def test_cancelling_a_harmless_run_spares_one_that_holds_the_interpreter(world, unruly, meanwhile, tmp_path):
    harmless = world.start("waits", {"folder": str(tmp_path), "name": "other ", "seconds": 60}, run=False)
    cancelled = meanwhile(harmless)
    eventually((tmp_path / "other began").exists)
    holder = meanwhile(world.start("holds_the_interpreter", {"folder": str(tmp_path), "seconds": 5}, run=False))
    eventually((tmp_path / "began").exists)

    cancel(thread_id=harmless.pk, by=world.service, now=timezone.now())

    assert (cancelled.result().status, holder.result().trouble, (tmp_path / "booked").exists()) == (
        "cancelled",
        "",
        True,
    )


def test_a_run_whose_lease_is_lost_stops_although_its_workers_thread_is_stuck(
    world, unruly, meanwhile, tmp_path, monkeypatch
):
    is_back = threading.Event()
    wait = OpenCall._next

    def hang_once_it_has_begun(call, seconds):
        message = wait(call, min(seconds, 0.05))
        if (tmp_path / "began").exists():
            is_back.wait(30)
        return message

    monkeypatch.setattr(OpenCall, "_next", hang_once_it_has_begun)
    meanwhile(world.start("swallows", {"folder": str(tmp_path), "seconds": SECONDS}, run=False))
    eventually((tmp_path / "began").exists)
    try:
        for lease in list(leases._held.values()):
            lease.lose()
        assert_never_books(tmp_path)
    finally:
        is_back.set()

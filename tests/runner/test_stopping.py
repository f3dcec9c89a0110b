"""What is shown as stopped has stopped."""

import time

import pytest
from django.utils import timezone

from benchmarks.stack import eventually
from reviews.models import Alarm, Thread
from reviews.threads.cancel import cancel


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
    assert any("a run of “swallows” would not stop" in text for text in unruly.incidents)


def test_cancelling_an_async_run_leaves_its_runner_alone(world, unruly, meanwhile, tmp_path):
    thread = world.start("waits", {"folder": str(tmp_path), "seconds": 60}, run=False)
    running = meanwhile(thread)
    eventually((tmp_path / "began").exists)
    cancel(thread_id=thread.pk, by=world.service, now=timezone.now())

    assert running.result(timeout=3).status == "cancelled"
    assert world.start("looks", {}).values["seen"]["pid"] == int((tmp_path / "began").read_text())

"""Following, pausing, resuming and cancelling a batch."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from time import sleep
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.utils import timezone

from reviews.batches import control
from reviews.batches.queries import history_of, pace_of, progress_of
from reviews.controls import stop
from reviews.controls.queries import held_threads
from reviews.core.locks import lock_thread
from reviews.domain.errors import Conflict
from reviews.models import Batch, Hold, Lease, Review, Run, Thread
from reviews.threads.advance import advance

from ..tabs import Tab


@pytest.fixture
def batch(start_file):
    start_file("text,reference\n" + "".join(f"{letter},{letter}\n" for letter in "abcdef"))
    return Batch.objects.get()


def row(reference):
    return Thread.objects.get(reference=reference)


def change(reference, **fields):
    Thread.objects.filter(reference=reference).update(**fields)


def lease(reference):
    thread = row(reference)
    Lease.objects.create(thread=thread, agent=thread.agent, token=uuid4(), precedence=2, holder=1, host="a", pid=1)


def act(operation, world, batch):
    return operation(batch_id=batch.pk, by=world.manager, now=timezone.now())


def statuses():
    return list(Thread.objects.order_by("reference").values_list("status", flat=True))


def test_a_pause_holds_only_what_has_not_started_until_it_is_resumed(world, batch):
    advance(thread_id=row("a").pk)
    tab = Tab(world, world.manager, batch.get_absolute_url()).press("Pause the batch")
    assert "This batch is paused" in tab.text
    world.decide(world.review(row("a")), "respond", message="Yes")
    assert statuses() == ["finished", *["queued"] * 5]
    tab.press("Resume the batch")
    world.work()
    assert statuses() == ["finished", *["waiting"] * 5]
    assert [(each.content["change"], each.content["threads"], each.actor) for each in history_of(batch)] == [
        ("pause_batch", 5, world.manager),
        ("resume_batch", 5, world.manager),
    ]


def test_asking_twice_leaves_one_receipt_and_a_cancelled_batch_stays_so(world, batch):
    for operation in (control.pause, control.resume, control.cancel):
        act(operation, world, batch)
        act(operation, world, batch)
    assert len(history_of(batch)) == 3
    with pytest.raises(Conflict, match="has been cancelled"):
        act(control.resume, world, batch)


def test_lifting_a_stop_does_not_resume_a_batch_nor_resuming_lift_a_stop(world, batch):
    act(control.pause, world, batch)
    switch = stop.stop(agent=batch.agent, message="Look", by=world.manager, now=timezone.now())
    stop.lift(stop_id=switch.pk, message="Fine", by=world.manager, now=timezone.now())
    assert (Thread.objects.filter(held_by=Hold.BATCH, wake_at=None).count(), held_threads()) == (6, {})
    stop.stop(agent=batch.agent, message="Look", by=world.manager, now=timezone.now())
    act(control.resume, world, batch)
    world.work()
    assert (statuses(), held_threads()) == (["queued"] * 6, {batch.agent_id: 6})


def test_cancelling_says_what_it_will_do_and_leaves_what_needs_a_person(world, batch):
    for reference in "abcd":
        advance(thread_id=row(reference).pk)
    change("b", status="queued")  # As after a retry.
    change("c", outcome_unknown=True)
    change("d", status="failed", trouble="raised")
    act(control.pause, world, batch)
    tab = Tab(world, world.manager, f"{batch.get_absolute_url()}cancel/")
    assert tab.text.count("<dt>2</dt>") == 3
    tab.fill({"message": "Wrong file"}).press("Cancel the batch")
    assert statuses() == ["waiting", "queued", "waiting", "failed", "cancelled", "cancelled"]
    marked = Thread.objects.exclude(cancelling="").filter(wake_at__isnull=False, held_by="")
    assert {thread.reference for thread in marked} == {"a", "b"}
    assert {run.thread.reference for run in Run.objects.filter(status="dropped")} == {"e", "f"}
    assert (row("e").wake_at, row("e").held_by) == (None, "")
    for words in ("yet to stop 2 threads", "2 threads are left for a manager", "Wrong file"):
        assert words in tab.text


def test_a_running_thread_is_called_cancelled_only_if_no_worker_has_it(world, batch):
    for reference in "ab":
        advance(thread_id=row(reference).pk)
        change(reference, status="running")
    lease("a")
    act(control.cancel, world, batch)
    assert statuses() == ["running", *["cancelled"] * 5]
    assert row("a").cancelling == f"{world.manager} cancelled its batch, {batch}."
    assert not Review.objects.filter(status="open").exists()


def test_a_worker_cancels_the_threads_that_wait_for_review(world, batch):
    world.work()
    act(control.cancel, world, batch)
    world.work()
    assert statuses() == ["cancelled"] * 6
    assert not Review.objects.filter(status="open").exists()


def test_the_statements_do_not_grow_with_the_batch(world, start_file, django_assert_max_num_queries):
    start_file("text\n" + "x\n" * 1200)
    batch = Batch.objects.get()
    assert world.manager
    for operation in (control.pause, control.resume, control.cancel):
        with django_assert_max_num_queries(30):
            act(operation, world, batch)
    assert Thread.objects.filter(status="cancelled").count() == 1200


def while_a_worker_changes(reference, operation, **fields):
    """Run the operation while a worker has the thread locked, and is about to commit these changes."""

    def run():
        try:
            operation()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic(), connection.cursor() as cursor:
            lock_thread(row(reference).pk)
            change(reference, **fields)
            result = pool.submit(run)
            while not (result.done() or cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone()):
                sleep(0.01)
        result.result()


def test_a_thread_that_a_worker_is_beginning_is_stopped_and_not_called_cancelled(world, batch):
    assert world.manager
    lease("a")
    while_a_worker_changes("a", lambda: act(control.cancel, world, batch), status="running")
    assert statuses() == ["running", *["cancelled"] * 5]
    assert (bool(row("a").cancelling), row("a").runs.get().status) == (True, "queued")


def test_resuming_wakes_a_thread_that_a_worker_is_just_holding(world, batch):
    act(control.pause, world, batch)
    change("a", held_by="", wake_at=timezone.now())
    while_a_worker_changes("a", lambda: act(control.resume, world, batch), held_by=Hold.BATCH, wake_at=None)
    assert not Thread.objects.filter(wake_at=None).exists()


def test_the_pace_is_given_only_while_it_means_something(world, start_file):
    start_file("text,reference\n" + "".join(f"x,{number:02}\n" for number in range(60)))
    batch = Batch.objects.get()

    def pace(seconds):
        return pace_of(progress_of([Batch.objects.get()])[0], batch.created_at + timedelta(seconds=seconds))

    assert pace(60) is None
    Thread.objects.filter(reference__lt="20").update(status="finished")
    assert (pace(60).a_minute, pace(60).time_left) == (20, timedelta(minutes=2))
    assert (pace(2), pace(600)) == (None, None)
    act(control.pause, world, batch)
    assert pace(60) is None
    resumed_at = batch.created_at + timedelta(seconds=70)
    control.resume(batch_id=batch.pk, by=world.manager, now=resumed_at)
    Thread.objects.filter(reference__range=("20", "34")).update(status="waiting", updated_at=resumed_at)
    assert pace(100).a_minute == 30  # The time that it was paused does not count.


def test_the_pages_lead_to_the_batchs_threads_and_refresh_until_they_end(world, batch):
    other = world.start("asker", run=False)
    browser = world.browser(world.auditor)
    assert batch.get_absolute_url() in browser.get("/batches/?search=MARCH").text
    part = browser.get(batch.get_absolute_url(), headers={"hx-request": "true"}).text
    assert ("hx-trigger" in part, "<html" in part, "pause-batch" in part) == (True, False, False)
    listed = browser.get(f"/threads/?batch={batch.pk}&status=queued").text
    assert (str(row("a")) in listed, str(other) in listed) == (True, False)
    act(control.cancel, world, batch)
    assert "hx-trigger" not in browser.get(batch.get_absolute_url(), headers={"hx-request": "true"}).text


def test_another_team_sees_nothing_of_a_batch(world, batch):
    browser = world.browser(world.second_teams_manager)
    for path in ("/batches/", f"/threads/?batch={batch.pk}"):
        assert "march.csv" not in browser.get(path).text

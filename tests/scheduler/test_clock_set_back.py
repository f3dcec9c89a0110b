"""After the clock is set back, work still wakes after the wait that it was given."""

from datetime import timedelta

import pytest
import time_machine
from django.db.models import F
from django.test import Client
from django.utils import timezone

from reviews.accounts import rate_limits
from reviews.core import background
from reviews.domain.errors import TooOften
from reviews.models import Address, Dispatch, Heartbeat, Part, Precedence, Server
from reviews.monitoring.heartbeats import beat
from reviews.notifications.send import send
from reviews.runtime.base import Unreachable
from reviews.scheduler.sweep import sweep
from reviews.threads.failures import postpone

from ..notifications.test_sending import message_to
from ..payer import ask_to_pay, fresh, host_payer
from ..receivers import webhook_receiver

HOUR = timedelta(hours=1)


@pytest.fixture
def clock(world):
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def enqueued_within(clock, monkeypatch):
    """Sweep now and after that many seconds. Returns the ids that were enqueued."""
    heard = []
    monkeypatch.setattr(background, "enqueue", lambda task, *ids, **target: heard.extend(ids))

    def wait(seconds):
        heard.clear()
        sweep(now=timezone.now())
        clock.shift(seconds)
        sweep(now=timezone.now())
        return set(heard)

    return wait


def test_a_decision_whose_task_was_lost_is_enqueued_again(world, clock, enqueued_within):
    host_payer(world)
    review = ask_to_pay(world, "5.00")
    world.decide(review, "approve", deliver=False)
    clock.shift(600)
    assert enqueued_within(0) == {review.agent_id}
    clock.shift(-timedelta(minutes=5))
    assert enqueued_within(6) == {review.agent_id}


def test_a_retry_keeps_its_wait(world, clock, enqueued_within):
    thread = world.start("question", run=False)
    postpone(thread.pk, Unreachable("Down.", wait_seconds=30))
    assert enqueued_within(0) == set()
    clock.shift(-HOUR)
    assert enqueued_within(25) == set()
    assert enqueued_within(6) == {thread.agent_id}
    assert world.work(thread).status == "waiting"


@pytest.mark.parametrize(("failures", "wait"), [(0, 2), (9, 60)])
def test_an_agent_server_is_polled_again(world, clock, enqueued_within, failures, wait):
    now = timezone.now()
    times = {"poll_at": now + timedelta(seconds=wait), "audited_at": now}
    server = Server.objects.create(url="http://127.0.0.1:8450", failures=failures, **times)
    clock.shift(-HOUR)
    assert enqueued_within(wait) == {server.pk}
    assert fresh(server).audited_at is None


def test_a_long_wait_for_an_agent_server_is_kept_while_the_clock_is_right(world, clock, enqueued_within):
    now = timezone.now()
    Server.objects.create(url="http://127.0.0.1:8450", failures=1, poll_at=now + HOUR, audited_at=now)
    assert enqueued_within(3500) == set()


def test_messages_are_sent_and_tried_again(world, clock, enqueued_within):
    with webhook_receiver() as hook:
        hook.statuses, hook.headers = [429], {"retry-after": "30"}
        address = Address.objects.create(name="hook", kind="webhook", target=hook.url, events=[])
        failed = message_to(address)
        send(dispatch_id=failed.pk, now=timezone.now())
        unsent = message_to(address)
        clock.shift(-HOUR)
        assert enqueued_within(121)
        for dispatch in (failed, unsent):
            send(dispatch_id=dispatch.pk, now=timezone.now())
    assert not Dispatch.objects.filter(sent_at=None).exists()


def test_an_abandoned_claim_runs_out(world, clock, enqueued_within, settings):
    review = world.review(world.start("question"))
    world.claim(review)
    clock.shift(-HOUR)
    enqueued_within(settings.MEREHAVEN_CLAIM_SECONDS + 1)
    assert world.claim(review, world.other_reviewer).person == world.other_reviewer


def test_a_retry_that_is_hours_off_goes_at_once_even_if_its_thread_was_woken_since(world, clock, enqueued_within):
    thread = world.start("question", run=False)
    postpone(thread.pk, Unreachable("Down."))
    clock.shift(-2 * HOUR)
    background.wake(fresh(thread), Precedence.SINGLE, now=timezone.now())
    assert enqueued_within(0) == {thread.agent_id}
    assert world.work(thread).status == "waiting"


def test_a_rate_limit_lasts_its_minute(world, clock, settings):
    settings.MEREHAVEN_REQUESTS_PER_MINUTE = 1
    rate_limits.count_request(world.service, now=timezone.now())
    clock.shift(-HOUR)
    with pytest.raises(TooOften, match="again in 60 s"):
        rate_limits.count_request(world.service, now=timezone.now())
    clock.shift(61)
    rate_limits.count_request(world.service, now=timezone.now())


def test_a_heartbeat_from_before_does_not_keep_a_dead_worker_alive(world):
    for part in Part:
        beat(part)
    Heartbeat.objects.update(seen_at=F("seen_at") + HOUR)
    beat(Part.SCHEDULER)
    ready = Client().get("/readyz").json()
    assert (ready["worker"], ready["scheduler"]) == (False, True)

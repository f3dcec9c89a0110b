"""The built-in broker."""

import threading
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from kombu import Connection, Queue

from merehaven import environment
from reviews.models import BrokerMessage
from reviews.monitoring.heartbeats import beat_as_scheduler

QUEUE = Queue("bells")


@contextmanager
def worker(queue=QUEUE):
    """Its connection, and the bodies that it has taken."""
    taken = []
    with (
        Connection(environment.BUILT_IN_BROKER) as link,
        link.Consumer([queue], callbacks=[lambda body, _: taken.append(body)]),
    ):
        yield link, taken


def send(*bodies):
    with Connection(environment.BUILT_IN_BROKER) as link:
        for body in bodies:
            link.Producer().publish(body, routing_key=QUEUE.name)


def test_messages_wait_for_a_worker_and_each_is_taken_once_in_order(database):
    send(*range(25))
    with worker() as (first, by_first), worker() as (second, by_second), worker(Queue("other")) as (third, by_third):
        began = time.monotonic()
        for link in (third, first, second, first):
            link.drain_events(timeout=20)
    assert (by_first, by_second, by_third) == ([*range(10), *range(20, 25)], [*range(10, 20)], [])
    assert time.monotonic() - began < 10  # A full batch is followed by another look, with no wait.


def test_a_message_wakes_a_worker_that_is_waiting(database):
    with worker() as (link, taken):
        link.drain_events(timeout=0)
        began, waiting = time.monotonic(), threading.Thread(target=link.drain_events, kwargs={"timeout": 20})
        waiting.start()
        send("£5 for Zoë \0")
        waiting.join()
    assert taken == ["£5 for Zoë \0"]
    assert time.monotonic() - began < 10


def terminate(listener):
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(%s, 5000)", [listener.info.backend_pid])


def make_read_only(listener):
    listener.execute("SET default_transaction_read_only = on")


@pytest.mark.parametrize("cut_off", [terminate, make_read_only])
def test_a_worker_that_is_cut_off_connects_again_and_takes_what_came_meanwhile(database, caplog, cut_off):
    with worker() as (link, taken):
        link.drain_events(timeout=0)
        cut_off(link.default_channel._listener)
        send("meanwhile")
        link.drain_events(timeout=20)
        assert taken == []
        link.drain_events(timeout=20)
    assert taken == ["meanwhile"]
    assert caplog.text.count("can take no messages") == 1


def test_the_scheduler_deletes_messages_that_no_worker_took_in_a_minute(database):
    send("stale")
    BrokerMessage.objects.update(sent_at=timezone.now() - timedelta(seconds=61))
    send("fresh")
    beat_as_scheduler()
    with worker() as (link, taken):
        link.drain_events(timeout=0)
    assert taken == ["fresh"]


def test_no_message_waits_for_the_disk(database):
    with connection.cursor() as cursor:
        cursor.execute("SELECT relpersistence FROM pg_class WHERE relname = 'reviews_ring'")
        assert cursor.fetchall() == [("u",)]

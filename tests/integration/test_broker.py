"""The built-in broker."""

import threading
import time
from contextlib import contextmanager

import psycopg
import pytest
from django.db import connection
from kombu import Connection, Queue

from merehaven import environment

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


def test_a_lost_connection_is_an_error_after_which_celery_connects_again(database):
    with worker() as (link, _), connection.cursor() as cursor:
        link.drain_events(timeout=0)
        listener = link.default_channel._listener.info.backend_pid
        cursor.execute("SELECT pg_terminate_backend(%s, 5000)", [listener])
        with pytest.raises(psycopg.OperationalError) as raised:
            link.drain_events(timeout=5)
        assert isinstance(raised.value, link.connection_errors)


def test_no_message_waits_for_the_disk(database):
    with connection.cursor() as cursor:
        cursor.execute("SELECT relpersistence FROM pg_class WHERE relname = 'reviews_ring'")
        assert cursor.fetchall() == [("u",)]

"""After PostgreSQL restarts, every idle connection in a pool is dead. A pool rests longer after each that it tries."""

import time
from contextlib import ExitStack

import pytest
from django.db import connection

from merehaven.pooling import connect
from reviews.runtime import database as checkpoints
from reviews.runtime.checkpoints import tables
from reviews.runtime.hosted.storage import Storage


def through_django():
    connection.close()
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")


def through_the_runtime():
    assert Storage("no thread", "", None).do(tables.position) == ""


@pytest.mark.parametrize(
    ("hold", "use"), [(lambda: connection.pool.connection(), through_django), (checkpoints.borrow, through_the_runtime)]
)
def test_a_pool_full_of_dead_connections_serves_at_once(database, hold, use):
    use()
    connection.close()
    with ExitStack() as held:
        for _ in range(8):
            held.enter_context(hold())
    with connect() as direct:
        others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        direct.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM {others} AND backend_type = 'client backend'")

    began = time.monotonic()
    use()
    assert time.monotonic() - began < 5

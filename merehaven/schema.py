"""Bringing a database up to date: our tables, LangGraph's, and the built-in broker's."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from reviews.domain.errors import Invalid
from reviews.domain.words import shorten

from .environment import BUILT_IN_BROKER

_LOCK = 0x4D45_5245


def set_up_database(*, thoroughly: bool) -> None:
    """Safe to run from several processes at once. Commands take the quick look; `up` checks everything."""
    with _exclusively() as direct:
        executor = MigrationExecutor(connection)
        if not (thoroughly or executor.migration_plan(executor.loader.graph.leaf_nodes())):
            return
        from reviews.runtime.database import set_up_tables

        set_up_tables()
        _install_broker(direct)
        call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def _exclusively() -> Iterator[psycopg.Connection[tuple[object, ...]]]:
    try:
        # Directly, because a pool would hide the cause behind its time-out.
        direct = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        raise Invalid(f"Cannot reach the database: {shorten(str(error), 300)}") from None
    with direct:
        # Waiting inside a statement would deadlock with the holder's CREATE INDEX CONCURRENTLY.
        while direct.execute("SELECT pg_try_advisory_lock(%s)", [_LOCK]).fetchone() != (True,):
            time.sleep(0.1)
        yield direct


def _install_broker(direct: psycopg.Connection[tuple[object, ...]]) -> None:
    if settings.CELERY_BROKER_URL != BUILT_IN_BROKER or direct.execute(
        "SELECT to_regclass('pgmq.meta')"
    ).fetchone() != (None,):
        return
    from pgmq.install import get_embedded_install_sql

    with direct.transaction():
        direct.execute(get_embedded_install_sql())

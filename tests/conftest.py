"""A real PostgreSQL for each test process, started by the product's own code, and emptied after each test."""

import gc
import shutil

import pytest
from django.conf import settings
from django.db import connection
from hypothesis import settings as hypothesis

from .receivers import mail_receiver, send_mail_to, webhook_receiver

hypothesis.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
hypothesis.load_profile("seeded")

_KEPT = ("django_migrations", "django_content_type", "auth_permission", "checkpoint_migrations", "store_migrations")
_SLOW = {"journeys", "remote", "runner", "agents", "test_probes.py"}

gc.set_threshold(50_000)  # Queries make many short-lived objects, and the default collects after every 700.


def pytest_itemcollected(item):
    """Whatever starts a stack, a runner or an Agent Server is slow. So are the sandbox's agents, and probes."""
    if _SLOW.intersection(item.path.relative_to(item.config.rootpath).parts):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def django_db_setup(django_db_blocker):
    from merehaven.schema import set_up_database
    from merehaven.stack.postgres import Cluster
    from reviews.runtime.agents import close_runtimes

    with Cluster(settings.MEREHAVEN_HOME).in_use():
        with django_db_blocker.unblock():
            set_up_database(thoroughly=True)
            with connection.cursor() as cursor:  # No test in this process kills PostgreSQL.
                for setting in ("synchronous_commit", "fsync", "full_page_writes"):
                    cursor.execute(f"ALTER SYSTEM SET {setting} = off")
                cursor.execute("SELECT pg_reload_conf()")
        gc.freeze()  # Or else each full collection walks all that has been imported.
        yield
        close_runtimes()
        connection.close()
        connection.close_pool()


def _tables():
    return [name for name in connection.introspection.table_names() if name not in _KEPT]


@pytest.fixture
def database(django_db_setup, django_db_blocker):
    """No wrapping transaction: graphs and workers use other connections, so tests must really commit."""
    with django_db_blocker.unblock():
        yield
        connection.close()
        with connection.cursor() as cursor:
            # As a replica, which fires neither the append-only triggers nor the foreign keys.
            deletes = "".join(f'DELETE FROM "{name}";' for name in _tables())
            cursor.execute(f"BEGIN; SET LOCAL session_replication_role = replica; {deletes} COMMIT")
        # Or the next test's log would rightly look cut short.
        shutil.rmtree(settings.MEREHAVEN_HOME.path / "heads", ignore_errors=True)


@pytest.fixture
def world(database, monkeypatch):
    from reviews.runtime import catalog

    from .world import World

    monkeypatch.setattr(catalog, "_added", {})
    return World()


@pytest.fixture
def bank(world):
    """The sandbox bank with its agents, and no threads yet."""
    from .sandbox_rows import open_sandbox

    open_sandbox(world, _tables())
    return world


@pytest.fixture
def hook(world):
    with webhook_receiver() as receiver:
        yield receiver


@pytest.fixture
def mailbox(world, settings):
    with mail_receiver() as receiver:
        send_mail_to(receiver, settings)
        yield receiver

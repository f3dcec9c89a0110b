"""Starting the database, and migrating our tables and LangGraph's."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from psycopg.errors import DeadlockDetected

from reviews.domain.errors import Conflict

from .environment import uses_embedded_database
from .ownership import RESTORING, begin_migrating, end_migrating, has_table, require_ours
from .pooling import Direct, connect, require_sessions
from .privileges import grant_to_app_role, require_rights
from .stack.postgres import Cluster

_LOCK = 0x4D45_5245
_MIGRATION_TRIES = 10


@contextmanager
def having_database(*, oldest: int = 0) -> Iterator[None]:
    """Keep the database running for a command. `oldest` is the least major version for a new embedded one."""
    with ExitStack() as stack:
        if uses_embedded_database():
            # Leave by an exception, so that a database started for this command is stopped again.
            for number in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) != signal.SIG_IGN:
                    signal.signal(number, lambda received, _: sys.exit(128 + received))
            stack.enter_context(Cluster(settings.MEREHAVEN_HOME, oldest).in_use())
        stack.callback(connection.close_pool)  # type: ignore[attr-defined]
        yield


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def require_fit(direct: Direct) -> None:
    if not uses_embedded_database():
        require_sessions()
    require_ours(direct)
    if has_table(direct, RESTORING):
        raise Conflict("A restore into this database did not finish. Run the same “merehaven restore” again.")


def require_up_to_date() -> None:
    with connect() as direct:
        require_fit(direct)
    if is_behind():
        raise Conflict("This database is not up to date. Run “merehaven prepare” first.")


def set_up_database(*, thoroughly: bool) -> None:
    """Migrate if a migration is missing, or always if `thoroughly`. Several processes may call it at once."""
    with connect() as direct:
        require_fit(direct)
        # Waiting inside a statement would deadlock with the holder's CREATE INDEX CONCURRENTLY.
        while direct.execute("SELECT pg_try_advisory_lock(%s)", [_LOCK]).fetchone() != (True,):
            time.sleep(0.1)
        if thoroughly or is_behind():
            migrate()


def migrate() -> None:
    from reviews.runtime.database import set_up_tables

    before_migrating()
    set_up_tables()
    for tries_left in reversed(range(_MIGRATION_TRIES)):
        try:
            call_command("migrate", verbosity=0, skip_checks=True)
        except OperationalError as error:
            # Someone else's query, such as a report's, can deadlock with a migration, which is then rolled back whole.
            if not (tries_left and isinstance(error.__cause__, DeadlockDetected)):
                raise
        else:
            return


def before_migrating(**_: object) -> None:
    """Check the database and mark it as ours. It is a signal's receiver, so it runs however `migrate` starts."""
    with connect() as direct:
        require_rights(direct)
        begin_migrating(direct)


def after_migrating(**_: object) -> None:
    with connect() as direct:
        end_migrating(direct)
        grant_to_app_role(direct)

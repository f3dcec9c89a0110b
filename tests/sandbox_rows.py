"""Opening the sandbox for a test. Hundreds of tests need it, so its rows are made once and then copied."""

from django.db import connection
from django.utils import timezone

from agents import demo
from reviews.models import Receipt
from reviews.runtime import catalog

from .world import SANDBOX

_copied = []
"""The tables that have a copy in the schema `sandbox_rows`."""


def open_sandbox(world, tables):
    for source in SANDBOX.values():
        catalog.add(source)
    is_empty = not Receipt.objects.exists()
    if is_empty and _copied:
        inserts = (f'INSERT INTO "{name}" SELECT * FROM sandbox_rows."{name}";' for name in _copied)
        _execute(f"BEGIN; SET LOCAL session_replication_role = replica; {''.join(inserts)} COMMIT")
        return
    demo.register(now=timezone.now())
    world.host("refunds")
    if is_empty:
        _copied.extend(name for name in tables if _execute(f'SELECT FROM "{name}" LIMIT 1'))
        copies = (f'CREATE TABLE sandbox_rows."{name}" AS TABLE "{name}";' for name in _copied)
        _execute(f"CREATE SCHEMA sandbox_rows; {''.join(copies)}")


def _execute(statement):
    """Returns the number of rows."""
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.rowcount

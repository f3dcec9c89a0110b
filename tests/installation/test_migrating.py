"""An upgrade outlasts a deadlock with someone else's query, and no other failure is tried again."""

import pytest
from django.db import OperationalError, connection

from merehaven import schema

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def errors(monkeypatch):
    """Each try at migrating meets the next of these errors of PostgreSQL's, while there are any."""
    names = []

    def migrate(*arguments, **options):
        if names:
            with connection.cursor() as cursor:
                cursor.execute(f"DO $$ BEGIN RAISE {names.pop(0)}; END $$")

    monkeypatch.setattr(schema, "before_migrating", lambda: None)
    monkeypatch.setattr(schema, "call_command", migrate)
    return names


def test_a_migration_that_deadlocks_is_tried_again(errors):
    errors += ["deadlock_detected"] * 2
    schema.migrate()
    assert errors == []


def test_a_full_disk_stops_it_at_once(errors):
    errors += ["disk_full", "deadlock_detected"]
    with pytest.raises(OperationalError, match="disk_full"):
        schema.migrate()
    assert errors == ["deadlock_detected"]

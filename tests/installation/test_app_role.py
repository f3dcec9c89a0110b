"""The rights that `prepare` grants to the application's database role."""

import pytest
from django.db import ProgrammingError, connection

from merehaven.pooling import connect
from merehaven.privileges import excess_power, grant_to_app_role, require_rights
from reviews.domain.errors import Invalid
from reviews.models import Decision, Details, Leaf, Receipt, TreeHead


@pytest.fixture
def as_the_application(world, monkeypatch):
    monkeypatch.setenv("MEREHAVEN_APP_ROLE", "the app")
    with connect() as direct, connection.cursor() as cursor:
        direct.execute('CREATE ROLE "the app"')
        grant_to_app_role(direct)
        cursor.execute('SET ROLE "the app"')
        yield cursor
        cursor.execute("RESET ROLE")
        direct.execute('DROP OWNED BY "the app"; DROP ROLE "the app"')


def test_the_role_can_take_a_decision_and_cannot_rewrite_its_record(world, as_the_application):
    thread = world.start("question")
    world.decide(world.review(thread), "respond", message="Leeds")
    assert world.work(thread).status == "finished"

    for model in (Decision, Details, Leaf, Receipt, TreeHead):
        key = model._meta.pk.column
        with pytest.raises(ProgrammingError, match="permission denied"):
            as_the_application.execute(f"UPDATE {model._meta.db_table} SET {key} = {key}")
    assert Details.objects.all().delete()[0]  # As erasure does.


def test_a_role_that_was_granted_everything_by_hand_is_reported_until_it_is_prepared(as_the_application):
    with connect() as direct:
        direct.execute('GRANT ALL ON reviews_receipt TO "the app"')
        assert "skipped" in excess_power(connection.connection)
        grant_to_app_role(direct)
        assert excess_power(connection.connection) == ""


@pytest.mark.parametrize(("role", "cause"), [("nobody", "no such role"), ("merehaven", "must be another role")])
def test_a_mistaken_role_is_refused_before_anything_is_migrated(database, monkeypatch, role, cause):
    monkeypatch.setenv("MEREHAVEN_APP_ROLE", role)
    with connect() as direct, pytest.raises(Invalid, match=cause):
        require_rights(direct)

"""The dashboards' figures are counted ahead, and must follow whatever happens afterwards."""

from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from merehaven.pooling import connect
from reviews.core.locks import AdvisoryLock
from reviews.models import DayFigures, Person, Uncounted
from reviews.quality import recount as counting
from reviews.quality.queries import figures
from reviews.queue import assign

from ..payer import ask_to_pay, host_payer, set_policy
from ..world import at_once


@pytest.fixture(autouse=True)
def payer(world):
    host_payer(world)


def totals(viewer, **scope):
    counting.recount(now=timezone.now())
    found = figures.measured(figures.figures_in(figures.Scope(**scope), viewer, timezone.now()))
    return found.volume, found.judged


def test_a_review_approved_on_two_days_is_one_review_and_two_decisions(world):
    set_policy(world, "payer", otherwise={"approvals": 2})
    with time_machine.travel(timezone.now() - timedelta(days=2)):
        world.decide(review := ask_to_pay(world, "50.00"), "approve")
    assert totals(world.manager) == (0, 1)
    world.decide(review, "approve", by=world.other_reviewer)
    assert totals(world.manager) == (1, 2)
    assert totals(world.reviewer) == totals(world.manager, person=world.other_reviewer.pk) == (1, 1)


def test_figures_follow_a_review_to_its_new_team(world):
    set_policy(world, "payer", otherwise={"approvals": 2})
    far = world.person("far", "manager", teams=["Far"])
    world.decide(review := ask_to_pay(world, "50.00"), "approve")
    assert (totals(world.manager), totals(far)) == ((0, 1), (0, 0))
    assign.reassign(review_id=review.pk, to=far.own_teams[0], message="Yours", by=world.manager, now=timezone.now())
    assert (totals(world.manager), totals(far)) == ((0, 0), (0, 1))


def test_two_schedulers_count_nothing_twice(world):
    for _ in range(3):
        world.decide(ask_to_pay(world, "50.00"), "approve")
    at_once(*[lambda: counting.recount(now=timezone.now())] * 4)
    assert (totals(world.auditor), Uncounted.objects.count()) == ((3, 3), 0)


def test_counting_a_day_again_writes_only_the_rows_that_changed(world):
    world.decide(ask_to_pay(world, "50.00"), "reject")
    totals(world.auditor)
    before = set(DayFigures.objects.filter(person=world.reviewer).values_list("pk"))
    world.decide(ask_to_pay(world, "50.00"), "approve", by=world.other_reviewer)
    assert totals(world.auditor) == (2, 2)
    assert set(DayFigures.objects.filter(person=world.reviewer).values_list("pk")) == before != set()


def test_a_page_leaves_a_busy_day_to_the_scheduler(world, monkeypatch):
    monkeypatch.setattr(counting, "COUNT_CAP", 3)
    browser = world.browser(world.manager)
    for count in range(1, 5):
        world.decide(ask_to_pay(world, "50.00"), "approve", deliver=False)
        assert browser.get("/quality/").context["total"].volume == min(count, 3)
    assert totals(world.manager) == (4, 4)


def test_days_that_no_dashboard_shows_are_dropped(world):
    with time_machine.travel(timezone.now() - timedelta(days=95)):
        world.decide(ask_to_pay(world, "50.00"), "approve")
        assert totals(world.auditor) == (1, 1)
    world.decide(ask_to_pay(world, "50.00"), "approve")
    assert totals(Person.objects.get(username="auditor1"), days=90) == (1, 1)
    assert set(DayFigures.objects.values_list("day", flat=True)) == {timezone.localdate()}


def test_a_dashboard_waits_for_no_lock_and_outlives_a_count_that_fails(world, monkeypatch):
    browser = world.browser(world.manager)
    world.decide(ask_to_pay(world, "50.00"), "approve")
    with connect() as other:
        other.execute(f"SELECT pg_advisory_lock(hashtext('merehaven'), {AdvisoryLock.COUNTING:d})")
        assert browser.get("/quality/").context["total"].volume == 0
        other.execute(
            f"SELECT pg_advisory_unlock_all(), pg_advisory_lock(hashtext('merehaven'), {AdvisoryLock.ERASURE:d})"
        )
        with monkeypatch.context() as patch:
            patch.setattr(counting, "count_day", lambda day: 1 / 0)
            assert browser.get("/quality/").context["total"].volume == 0
        assert browser.get("/quality/").context["total"].volume == 1


def test_after_a_change_of_time_zone_each_decision_is_counted_once_on_its_new_day(world, settings):
    late = (timezone.now() - timedelta(days=3)).replace(hour=20)
    with time_machine.travel(late):
        world.decide(ask_to_pay(world, "50.00"), "approve")
    totals(world.auditor)
    settings.TIME_ZONE = "Pacific/Auckland"
    counting.recount_all(now=timezone.now())
    assert list(DayFigures.objects.filter(person=None).values_list("day", "volume")) == [
        (late.date() + timedelta(days=1), 1)
    ]


def test_times_that_the_first_release_stored_come_out_the_same_after_migrating(world):
    # Eight digits for each bucket: 0 s is the first, 2 min the 121st, 1 h the 179th and 12 h the last.
    packed = sum(count * 10 ** (8 * bucket) for bucket, count in {0: 1, 19: 2, 121: 99_999_999, 178: 4, 189: 5}.items())
    today = {"day": timezone.localdate(), "team_id": world.reviewer.team_ids[0]}
    executor = MigrationExecutor(connection)
    latest = executor.loader.graph.leaf_nodes()
    try:
        before = executor.migrate([("reviews", "0006_notifications_and_addresses")])
        for seconds in (packed, 0):
            before.apps.get_model("reviews", "DayFigures").objects.create(seconds=seconds, **today)
    finally:
        MigrationExecutor(connection).migrate(latest)
    times = list(DayFigures.objects.order_by("pk").values_list("times", flat=True))
    assert times == [{"0": 1, "19": 2, "180": 99_999_999, "3600": 4, "43200": 5}, {}]
    assert figures.measured(DayFigures.objects.all()).median_seconds == 180

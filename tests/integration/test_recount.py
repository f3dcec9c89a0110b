"""The dashboards' figures are counted ahead, and must follow whatever happens afterwards."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from reviews.models import DayFigures, Person, Uncounted
from reviews.operations import assign
from reviews.operations import recount as counting
from reviews.queries import quality

from ..controls import ask_to_pay, host_payer, set_policy
from ..world import at_once


@pytest.fixture(autouse=True)
def payer(world):
    host_payer(world)


def totals(viewer, **scope):
    counting.recount(now=timezone.now())
    found = quality.measured(quality.figures_in(quality.Scope(**scope), viewer, timezone.now()))
    return found.volume, found.judged


def test_a_review_approved_on_two_days_is_one_review_and_two_decisions(world):
    set_policy(world, "payer", otherwise={"approvals": 2})
    with time_machine.travel(timezone.now() - timedelta(days=2)):
        world.decide(review := ask_to_pay(world, "50.00"), "approve")
    assert totals(world.manager) == (1, 1)
    world.decide(review, "approve", by=world.other_reviewer)
    assert totals(world.manager) == (1, 2)
    assert totals(world.reviewer) == totals(world.manager, person=world.other_reviewer.pk) == (1, 1)


def test_figures_follow_a_review_to_its_new_team(world):
    set_policy(world, "payer", otherwise={"approvals": 2})
    far = world.person("far", "manager", teams=["Far"])
    world.decide(review := ask_to_pay(world, "50.00"), "approve")
    assert (totals(world.manager), totals(far)) == ((1, 1), (0, 0))
    assign.reassign(review_id=review.pk, to=far.own_teams[0], message="Yours", by=world.manager, now=timezone.now())
    assert (totals(world.manager), totals(far)) == ((0, 0), (1, 1))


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

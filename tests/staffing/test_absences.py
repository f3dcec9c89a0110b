from datetime import date

import pytest
from django.utils import timezone

from reviews.domain.errors import Conflict, NotAllowed, NotVisible
from reviews.models import Absence, Person, Receipt
from reviews.queue import assign, manage_work
from reviews.scheduler.sweep import sweep
from reviews.staffing import absences
from reviews.staffing.absences import cancel_absence, plan_absence

from ..payer import fresh, set_limit, set_policy
from ..probing import set_team
from ..world import at_once
from .conftest import utc

slow = pytest.mark.slow


def plan(world, first="2026-10-01", last="2026-10-02", *, stand_in=None, by=None):
    return plan_absence(
        person_id=world.reviewer.pk,
        first_day=date.fromisoformat(first),
        last_day=date.fromisoformat(last),
        stand_in_id=stand_in and stand_in.pk,
        by=fresh(by or world.manager),
        now=timezone.now(),
    )


def give(world, review, to):
    assign.reassign(review_id=review.pk, to=to, message="Yours", by=world.manager, now=timezone.now())


def changes():
    found = [each.content.get("change", "") for each in Receipt.objects.filter(kind="access").order_by("sequence")]
    return [change for change in found if change.startswith("absence")]


def test_an_absence_starts_and_ends_at_the_teams_midnights_across_a_change_of_the_clocks(world, office):
    plan(world, "2026-10-24", "2026-10-25", stand_in=world.other_reviewer)
    away = []
    for moment in ("2026-10-23 22:59", "2026-10-23 23:00", "2026-10-25 23:59", "2026-10-26 00:00"):
        sweep(now=office.at(moment))
        away.append(fresh(world.reviewer).is_away)
    assert away == [False, True, True, False]
    assert changes() == ["absence_planned", "absence_started", "absence_ended"]
    assert world.other_reviewer.notifications.get().text == (
        "manager1 has planned an absence for reviewer1 from 24 Oct 2026 to 25 Oct 2026. The stand-in is reviewer2."
    )


def test_a_stand_in_gets_only_what_they_could_decide_anyway(world, office):
    stand_in = world.other_reviewer
    set_limit(world.reviewer, 1000)
    set_limit(stand_in, 100)
    within = office.arrives("2026-10-01 09:00")
    over_limit = office.arrives("2026-10-01 09:00", "500.00")
    own_request = office.arrives("2026-10-01 09:00", requested_by=stand_in)
    escalated = office.arrives("2026-10-01 09:00")
    token = world.claim(escalated).token
    assign.escalate(review_id=escalated.pk, token=token, message="Odd", by=world.reviewer, now=timezone.now())
    set_policy(world, "payer", otherwise={"approvals": 2})
    approved_once = office.arrives("2026-10-01 09:00")
    world.decide(approved_once, "approve", by=stand_in)
    reviews = [within, over_limit, own_request, escalated, approved_once]
    for review in reviews:
        give(world, review, world.reviewer)

    plan(world, stand_in=stand_in)
    assert [fresh(review).assignee for review in reviews] == [stand_in, None, None, None, None]
    assert within.receipts.latest("sequence").summary == "Passed to reviewer2"
    with pytest.raises(NotAllowed, match="a manager must decide"):
        world.claim(escalated, stand_in)


@slow
def test_a_stand_in_gets_nothing_past_their_cap_or_outside_the_planners_teams(world, office):
    far = world.second_teams_manager
    for person in (world.reviewer, world.other_reviewer):
        person.teams.add(*far.own_teams)
    first, second, elsewhere = (office.arrives("2026-10-01 09:00") for _ in range(3))
    give(world, first, world.reviewer)
    give(world, second, world.reviewer)
    give(world, elsewhere, far.own_teams[0])
    assign.reassign(review_id=elsewhere.pk, to=world.reviewer, message="Yours", by=far, now=timezone.now())
    set_team(daily_cap=1)
    plan(world, stand_in=world.other_reviewer)
    assert [fresh(review).assignee for review in (first, second, elsewhere)] == [world.other_reviewer, None, None]


@slow
def test_several_schedulers_start_an_absence_once(world, office):
    plan(world, "2026-10-02", "2026-10-02")
    now = office.at("2026-10-02 09:00")
    at_once(*[lambda: absences.change_due_absences(now=now)] * 4)
    assert changes() == ["absence_planned", "absence_started"]


@slow
def test_one_absence_can_follow_another_and_one_that_was_missed_is_not_started(world, office):
    for day in ("2026-10-01", "2026-10-02", "2026-10-05"):
        plan(world, day, day)
    sweep(now=office.at("2026-10-02 09:00"))
    assert fresh(world.reviewer).is_away
    sweep(now=office.at("2026-10-09 09:00"))
    assert (fresh(world.reviewer).is_away, changes()[-2:]) == (False, ["absence_ended", "absence_missed"])


@slow
def test_coming_back_early_ends_the_absence_so_that_its_end_undoes_nothing_later(world, office):
    absence = plan(world)
    manage_work.set_away(person_id=world.reviewer.pk, is_away=False, by=world.reviewer, now=timezone.now())
    manage_work.set_away(person_id=world.reviewer.pk, is_away=True, by=world.manager, now=timezone.now())
    sweep(now=office.at("2026-10-09 09:00"))
    assert (fresh(absence).status, fresh(world.reviewer).is_away) == ("ended", True)


@slow
def test_a_manager_cancels_a_planned_absence_and_ends_one_under_way(world, office):
    now = timezone.now()
    both = [plan(world), plan(world, "2026-10-05", "2026-10-06")]
    with pytest.raises(NotVisible):
        cancel_absence(absence_id=both[0].pk, by=world.second_teams_manager, now=now)
    assert [cancel_absence(absence_id=each.pk, by=world.manager, now=now).status for each in both] == [
        "ended",
        "cancelled",
    ]
    with pytest.raises(Conflict, match="already ended"):
        cancel_absence(absence_id=both[0].pk, by=world.manager, now=now)
    sweep(now=office.at("2026-10-05 09:00"))
    assert not fresh(world.reviewer).is_away


@slow
def test_an_absence_that_cannot_start_is_put_off(world, office, monkeypatch):
    absence = plan(world, "2026-10-02", "2026-10-02")
    monkeypatch.setattr(absences, "return_work", None)
    sweep(now=office.at("2026-10-02 09:00"))
    assert (fresh(absence).changes_at, fresh(world.reviewer).is_away) == (utc("2026-10-02 09:15"), False)


def test_a_refusal_names_its_cause_and_keeps_the_input(world, office):
    plan(world, "2026-10-12", "2026-10-16")
    sound = {"person": world.other_reviewer.pk, "first_day": "2026-10-05", "last_day": "2026-10-12"}
    refusals = {
        "That day has passed": {"first_day": "2026-09-30"},
        "It is before the first day": {"first_day": "2026-10-13"},
        "That is not a date": {"first_day": "soon"},
        "within the next two years": {"last_day": "9999-12-31"},
        "Nobody can stand in for themselves": {"stand_in": world.other_reviewer.pk},
        "reviewer1 is away from 12 Oct 2026 to 16 Oct 2026": {"stand_in": world.reviewer.pk},
        "reviewer1 is already away": {"person": world.reviewer.pk},
        "Choose someone in your teams": {"stand_in": world.second_teams_manager.pk},
    }
    browser = world.browser(world.manager)
    for cause, wrong in refusals.items():
        given = sound | wrong
        reply = browser.post("/console/staffing/absences/", given)
        assert (reply.status_code, cause in reply.text) == (400, True), cause
        assert f'value="{given["first_day"]}"' in reply.text
        assert f'value="{given["person"]}" selected' in reply.text
    assert (Absence.objects.count(), Person.objects.filter(is_away=True).count()) == (1, 0)

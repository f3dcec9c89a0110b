"""What the staffing figures count and leave out, and that they keep up."""

from datetime import date

import pytest
from django.utils import timezone

from reviews.models import DAYS_KEPT, CountedDay, StaffingDay, Team
from reviews.queue import assign, hold
from reviews.scheduler.sweep import sweep
from reviews.staffing.queries.figures import plan_for, within_deadline
from reviews.staffing.recount import recount_staffing
from reviews.threads.cancel import cancel

from ..erasure.test_erasure import erase_now
from ..payer import fresh, rule, set_policy, set_stage
from ..probing import answer, claim_next, payer_probes, set_team
from ..world import at_once

pytestmark = pytest.mark.slow


def test_what_a_rule_decides_is_left_out(world, office):
    set_policy(world, "payer", rule("deny", "amount is_above £100"), rule("allow", "amount is_at_most £10"))
    set_stage(world, "payer", "bounded")
    results = [office.arrives("2026-10-05 09:00", amount).result for amount in ("5.00", "50.00", "500.00")]
    assert results == ["approve", "", "reject"]
    office.count("2026-10-05 09:30")
    total = office.totals()["General"]
    assert (total.arrivals, total.decisions, total.closed, sum(total.ages)) == (1, 0, 0, 1)


def test_a_withdrawn_review_arrived_but_neither_met_nor_missed_its_deadline(world, office):
    review = office.arrives("2026-10-05 09:00")
    cancel(thread_id=review.pause.thread_id, message="Not needed", by=world.manager, now=office.at("2026-10-05 12:00"))
    office.count("2026-10-05 12:30")
    total = office.totals()["General"]
    assert (total.arrivals, total.withdrawn, within_deadline(total).total, sum(total.ages)) == (1, 1, 0, 0)


def test_a_timeout_is_a_miss_and_nobodys_decision(world, office):
    set_policy(world, "payer", otherwise={"deadline_minutes": 60}, ladder={"decline_after": 120})
    review = office.arrives("2026-10-05 09:00")
    for day in range(5, 10):
        sweep(now=office.at(f"2026-10-{day:02} 15:00"))
    assert fresh(review).decided_by == "timeout"
    office.count("2026-10-10 09:00")
    total = office.totals()["General"]
    assert (str(within_deadline(total)), total.decisions, total.decision_median) == ("0 of 1 (0%)", 0, None)


def test_two_approvals_are_two_decisions_and_one_reviews_handling(world, office):
    set_policy(world, "payer", otherwise={"approvals": 2})
    review = office.arrives("2026-10-05 09:00")
    office.handle(review, claimed="2026-10-05 09:10", decided="2026-10-05 09:12")
    office.handle(review, claimed="2026-10-05 09:30", decided="2026-10-05 09:33", by=world.other_reviewer)
    office.count("2026-10-06 09:00")
    found = office.totals() | office.totals("person")
    assert {name: (row.decisions, row.claim_median, row.decision_median) for name, row in found.items()} == {
        "General": (2, 600, 1980),
        "reviewer1": (1, 600, None),
        "reviewer2": (1, None, 1980),
    }
    assert plan_for(office.manager, office.team, days=7, now=timezone.now()).handling_seconds == 300


def test_a_hold_that_stops_the_deadline_is_in_the_wait_but_makes_nothing_late(world, office):
    set_policy(world, "payer", otherwise={"deadline_minutes": 60}, hold_stops_deadline=True)
    review = office.arrives("2026-10-05 09:00")
    token = world.claim(review).token
    hold.put_on_hold(
        review_id=review.pk, token=token, until=None, message="Asked", by=world.reviewer, now=timezone.now()
    )
    office.count("2026-10-05 12:00")
    theirs = office.totals("person")["reviewer1"]
    assert (theirs.ages, theirs.on_hold, theirs.overdue) == ([0, 1, 0, 0, 0], 1, 0)
    office.handle(review, claimed="2026-10-05 14:00", decided="2026-10-05 14:05")
    office.count("2026-10-06 09:00")
    total = office.totals()["General"]
    assert (str(within_deadline(total)), total.decision_median, total.on_hold) == ("1 of 1 (100%)", 5 * 3600, 0)
    assert plan_for(office.manager, office.team, days=7, now=timezone.now()).deadline_minutes == 60


def test_a_probe_changes_no_figure_while_it_is_held_or_once_it_is_answered(world, office, monkeypatch):
    def figures(moment):
        office.count(moment)
        rows = StaffingDay.objects.order_by("day", "agent", "person").values()
        totals = [row for by in ("team", "agent", "person") for row in office.totals(by).values()]
        return [row | {"id": None} for row in rows], [(row.person, row.ages, row.decisions) for row in totals]

    payer_probes(world, 1)
    office.arrives("2026-10-01 09:10")
    before = figures("2026-10-01 09:11")
    set_team(probe_percent=50)
    monkeypatch.setattr("reviews.oversight.chance.happens", bool)
    held = claim_next(world.reviewer)
    assert held.review.is_probe
    assert figures("2026-10-01 09:12") == before
    answer(world, held, "approve")
    assert figures("2026-10-01 09:13") == before


def test_an_erased_customers_review_is_still_counted(world, office):
    review = office.arrives("2026-10-05 09:00", subject="CUS-0000042")
    office.handle(review, claimed="2026-10-05 09:10", decided="2026-10-05 09:15")
    erase_now(world, "CUS-0000042")
    assert fresh(review).frozen is None
    office.count("2026-10-06 09:00")
    total = office.totals()["General"]
    assert (total.arrivals, total.on_time, total.claim_median, total.decision_median) == (1, 1, 600, 900)


def test_a_review_that_moves_days_later_takes_its_arrival_to_its_new_team(world, office):
    review = office.arrives("2026-10-05 09:00")
    far = world.second_teams_manager
    office.count("2026-10-07 09:00")
    assert [each.day for each in CountedDay.objects.filter(is_settled=False).order_by("day")] == [
        date(2026, 10, 5),
        date(2026, 10, 7),
    ]
    assign.reassign(review_id=review.pk, to=far.own_teams[0], message="Theirs", by=world.manager, now=timezone.now())
    office.count("2026-10-07 09:15")
    assert {name: row.arrivals for name, row in office.totals().items()} == {"General": 0}
    assert {name: row.arrivals for name, row in office.totals(manager=far).items()} == {"Far": 1}


def test_a_settled_day_is_counted_again_only_if_a_calendar_changes(office):
    office.handle(office.arrives("2026-10-05 22:30"), claimed="2026-10-05 22:40", decided="2026-10-05 22:45")
    office.count("2026-10-07 09:00")
    rows = StaffingDay.objects.filter(agent=None, person=None)
    counted = rows.get()
    office.count("2026-10-08 09:00")
    assert (rows.get().pk, counted.day, counted.arrivals.index(1)) == (counted.pk, date(2026, 10, 5), 23)
    Team.objects.update(time_zone="Asia/Kolkata")
    office.count("2026-10-08 09:01")
    assert (rows.get().day, rows.get().arrivals.index(1)) == (date(2026, 10, 6), 4)


def test_a_day_that_comes_round_again_because_the_clock_was_set_back_is_counted_again(office):
    office.count("2026-10-07 09:00")
    office.arrives("2026-10-05 09:00")
    office.count("2026-10-05 09:01")
    assert office.totals()["General"].arrivals == 1


def test_a_holiday_is_left_out_of_the_mean(office):
    set_team(closed_on=[date(2026, 10, 12)])
    office.handle(office.arrives("2026-10-05 09:00"), claimed="2026-10-05 09:10", decided="2026-10-05 09:15")
    office.count("2026-10-13 09:00")
    assert plan_for(office.manager, office.team, days=28, now=timezone.now()).arrivals[10] == 1


def test_several_schedulers_count_each_review_once(office):
    now = office.arrives("2026-10-05 09:00").created_at
    at_once(*[lambda: recount_staffing(now=now)] * 3)
    assert (StaffingDay.objects.count(), office.totals()["General"].arrivals) == (2, 1)


def test_the_first_count_reaches_back_over_the_longest_period(office, monkeypatch):
    monkeypatch.setattr("reviews.staffing.recount.DAYS_KEPT", DAYS_KEPT)
    office.handle(office.arrives("2026-10-05 09:00"), claimed="2026-10-05 09:10", decided="2026-10-05 09:15")
    office.count("2026-12-27 09:00")
    assert [office.totals(days=days)["General"].decisions for days in (7, 28, 84)] == [0, 0, 1]
    office.count("2026-12-28 09:00")
    assert office.totals(days=84)["General"].decisions == 0


def test_handling_is_every_claims_time_whoever_decides(world, office):
    review = office.arrives("2026-10-05 09:00")
    token = world.claim(review).token
    assign.escalate(review_id=review.pk, token=token, message="", by=world.reviewer, now=office.at("2026-10-05 09:20"))
    office.handle(review, claimed="2026-10-05 09:30", decided="2026-10-05 09:31", by=world.manager)
    office.count("2026-10-06 09:00")
    assert plan_for(office.manager, office.team, days=7, now=timezone.now()).handling_seconds == 21 * 60


def test_what_goes_to_the_backup_team_stays_the_miss_of_the_team_that_it_left(world, office):
    far = world.second_teams_manager
    set_team(backup=far.own_teams[0])
    first, second, _ = (office.arrives("2026-10-05 09:00") for _ in range(3))
    office.handle(first, claimed="2026-10-05 09:10", decided="2026-10-05 09:15")
    for moment in ("09:31", "10:01"):
        sweep(now=office.at(f"2026-10-05 {moment}"))
    office.handle(fresh(second), claimed="2026-10-05 10:10", decided="2026-10-05 10:15", by=far)
    office.count("2026-10-05 10:30")
    totals = office.totals() | office.totals(manager=far)
    found = {
        name: (row.arrivals, row.decisions, within_deadline(row).total, row.overdue) for name, row in totals.items()
    }
    assert (found, totals["General"].on_time) == ({"General": (3, 1, 3, 0), "Far": (0, 1, 0, 1)}, 1)
    assert list(office.totals("person")) == ["reviewer1"]


def test_demoting_an_agent_to_inspect_keeps_its_earlier_arrivals(world, office):
    office.arrives("2026-10-05 09:00")
    office.at("2026-10-05 09:10")
    set_stage(world, "payer", "inspect")
    office.arrives("2026-10-05 09:20")
    office.count("2026-10-05 09:30")
    total = office.totals()["General"]
    assert (total.arrivals, sum(total.ages)) == (1, 0)


def test_a_zone_that_postgresql_takes_for_an_offset_has_its_summer_time(office):
    set_team(time_zone="CET")
    office.arrives("2026-10-05 22:30")
    office.count("2026-10-06 09:00")
    row = StaffingDay.objects.get(agent=None, person=None)
    assert (row.day, row.arrivals.index(1)) == (date(2026, 10, 6), 0)

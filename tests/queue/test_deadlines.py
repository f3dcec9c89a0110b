from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.utils import timezone

from reviews.models import Alarm, Team
from reviews.queue.assign import hand_over
from reviews.scheduler.sweep import sweep

from ..payer import ask_to_pay, fresh, host_payer, lift_stop, set_policy, throw_stop, told
from ..world import at_once

LONDON = ZoneInfo("Europe/London")
LADDER = {"remind_before": 60, "backup_after": 0, "escalate_after": 120, "decline_after": 480}
WHOLE = ["Reminder sent", "Moved to Backup", "Escalated to a manager", "Declined on a timeout: Pay a supplier"]


def london(text):
    return datetime.fromisoformat(text).replace(tzinfo=LONDON)


@pytest.fixture
def paid(world):
    paid = host_payer(world)
    world.person("backup1", teams=["Backup"])
    world.person("boss", "manager", teams=["Backup"])
    office = {"days": [0, 1, 2, 3, 4], "opens": time(9), "closes": time(17, 30), "region": "GB-ENG"}
    Team.objects.update(time_zone="Europe/London", **office)
    Team.objects.filter(name="General").update(backup=Team.objects.get(name="Backup"))
    set_policy(world, "payer", ladder=LADDER)
    return paid


@pytest.fixture
def review(world, paid):
    with time_machine.travel(london("2027-03-25 17:00"), tick=False):
        return ask_to_pay(world, "5.00")


def story(review):
    return [(receipt.summary, receipt.at) for receipt in review.receipts.exclude(kind="delivery").order_by("sequence")]


@pytest.mark.slow
def test_a_review_raised_before_good_friday_is_due_on_tuesday_and_takes_every_escalation_step(world, paid, review):
    reviewer = world.reviewer
    assert review.due_at == london("2027-03-30 12:30")
    now = london("2027-03-25 17:00")
    while now < london("2027-04-01 00:00"):
        sweep(now=(now := now + timedelta(minutes=30)))
    world.work()

    times = ["2027-03-30 11:30", "2027-03-30 12:30", "2027-03-30 14:30", "2027-03-31 12:00"]
    assert story(review) == list(zip(WHOLE, map(london, times), strict=True))
    assert (paid, told(review)["type"], "in time" in told(review)["message"]) == ([], "reject", True)
    assert [(note.text, bool(note.read_at)) for note in reviewer.notifications.all()] == [
        (f"{review} is nearly due.", True)
    ]
    boss, backup = (type(reviewer).objects.get(username=name).notifications for name in ("boss", "backup1"))
    assert [note.text for note in boss.filter(read_at=None)] == [f"{review} ran out of time, and was declined."]
    assert backup.filter(text=f"{review} has reached its deadline, and moved to Backup.").exists()
    assert type(reviewer).objects.get(username="boss").notifications.filter(text__contains="needs a manager").exists()


@pytest.mark.slow
def test_each_rung_fires_once_with_several_schedulers(review):
    while (due := fresh(review)).status == "open":
        at_once(*[lambda: sweep(now=due.escalation_step_at)] * 4)
    assert [summary for summary, _ in story(review)] == WHOLE


def test_after_downtime_each_rung_fires_once_and_people_still_get_their_time(review):
    for _ in range(3):
        sweep(now=london("2027-04-12 10:00"))
    assert (len(story(review)), fresh(review).escalation_step_at) == (1, london("2027-04-12 11:00"))


def take_every_step(review):
    while (due := fresh(review)).status == "open" and due.escalation_step_at:
        sweep(now=due.escalation_step_at)
    return due


@pytest.mark.parametrize("name", ["question", "stop_before"])
def test_what_cannot_be_told_no_stays_with_the_manager(world, paid, name):
    set_policy(world, name, ladder=LADDER)
    thread = world.start(name)
    review = take_every_step(world.review(thread))
    assert (review.status, bool(review.escalated_at), world.work(thread).status) == ("open", True, "waiting")
    assert "stays with the managers" in review.receipts.latest("sequence").content["message"]


def test_by_default_nothing_is_declined_and_the_team_can_still_decide(world):
    paid = host_payer(world)
    review = take_every_step(ask_to_pay(world, "5.00"))
    assert review.escalated_at == review.due_at + timedelta(hours=1)
    world.decide(review, "approve")
    assert paid == ["5.00"]


def test_someone_at_work_on_it_gets_a_claims_length_more(world, review):
    sweep(now=review.escalation_step_at)
    with time_machine.travel(review.due_at - timedelta(minutes=1), tick=False) as clock:
        teams = []
        for _ in range(3):
            world.claim(review)
            clock.shift(timedelta(minutes=5))
            sweep(now=timezone.now())
            teams.append(fresh(review).team.name)
    assert teams == ["General", "General", "Backup"]


def test_nothing_is_declined_during_a_stop(world, review):
    switch = throw_stop(world)
    for _ in range(8):
        sweep(now=fresh(review).escalation_step_at)
    assert fresh(review).status == "open"
    lift_stop(world, switch)
    assert take_every_step(review).decided_by == "timeout"


def test_a_backup_team_with_nobody_fit_is_passed_over(world, review):
    Team.objects.get(name="Backup").members.update(is_away=True)
    sweep(now=review.escalation_step_at)
    sweep(now=review.due_at)
    assert (fresh(review).team.name, story(review)[-1][0]) == ("General", "Not moved to Backup")


def test_an_escalation_outlasts_a_hand_over_and_is_never_unseen(world):
    host_payer(world)
    review, _ = (take_every_step(ask_to_pay(world, "5.00")) for _ in range(2))
    held = world.claim(review)
    hand_over(
        review_id=review.pk,
        token=held.token,
        to=world.other_reviewer,
        message="Yours",
        by=world.reviewer,
        now=timezone.now(),
    )
    assert (bool(fresh(review).escalated_at), Alarm.objects.get().kind) == (True, "no_manager")

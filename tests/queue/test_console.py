from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from reviews.domain.errors import ClaimLost, NotAllowed
from reviews.models import Receipt, Team
from reviews.quality.recount import recount
from reviews.queue import assign, claim
from reviews.queue.queries import console

from ..payer import ask_to_pay, fresh, host_payer, rule, set_limit, set_policy


@pytest.fixture
def reviews(world):
    host_payer(world)
    return [ask_to_pay(world, amount) for amount in ("5.00", "50.00", "500.00")]


def act(world, reviews, intent, **fields):
    form = {"review": [review.pk for review in reviews], "intent": intent, "message": "Balancing"} | fields
    return world.browser(world.manager).post("/console/work/", form)


def test_many_are_reassigned_each_with_a_receipt(world, reviews):
    held = world.claim(reviews[0])
    assert act(world, reviews, "reassign", to=world.other_reviewer.pk).status_code == 302
    assert {fresh(review).assignee for review in reviews} == {world.other_reviewer}
    assert [receipt.content["message"] for receipt in Receipt.objects.filter(kind="assignment")] == ["Balancing"] * 3
    with pytest.raises(ClaimLost):
        claim.release(review_id=reviews[0].pk, token=held.token, by=world.reviewer, now=timezone.now())


def test_if_one_cannot_move_none_does_and_the_form_keeps_its_input(world, reviews):
    set_limit(world.reviewer, 100)
    reply = act(world, reviews, "reassign", to=world.reviewer.pk)
    assert (reply.status_code, f"{reviews[2]} cannot go to reviewer1" in reply.text) == (400, True)
    assert (reply.text.count(" checked"), "Balancing</textarea>" in reply.text) == (3, True)
    assert [fresh(review).assignee for review in reviews] == [None] * 3


def test_a_refusal_names_each_review_that_cannot_move_up_to_a_limit(world, reviews, monkeypatch):
    set_limit(world.reviewer, 1)
    monkeypatch.setattr(assign, "_REFUSALS_NAMED", 2)
    shown = act(world, reviews, "reassign", to=world.reviewer.pk).text
    assert [f"{review} cannot go to reviewer1" in shown for review in reviews] == [True, True, False]
    assert "Nor can 1 more." in shown


def test_a_team_with_nobody_fit_is_refused(world, reviews):
    world.person("watcher", "auditor", teams=["Audit"])
    assert "Nobody available in Audit" in act(world, reviews, "reassign", to=Team.objects.get(name="Audit").pk).text


def test_priority_moves_a_review_up_and_a_claim_can_be_taken_back(world, reviews):
    act(world, reviews[2:], "priority", priority="urgent")
    assert claim.claim_next(by=world.reviewer, now=timezone.now()).review == reviews[2]
    act(world, reviews, "take_back")
    assert claim.claim_next(by=world.other_reviewer, now=timezone.now()).review == reviews[2]
    summaries = [receipt.summary for receipt in reviews[2].receipts.order_by("sequence")]
    assert summaries == ["Priority set to urgent", "Taken back from reviewer1"]


def test_marking_someone_away_returns_their_work_until_they_are_back(world, reviews):
    world.claim(reviews[0])
    act(world, reviews[1:2], "reassign", to=world.reviewer.pk)
    away = f"/console/people/{world.reviewer.pk}/away/"
    assert world.browser(world.other_reviewer).post(away, {"away": "yes"}).status_code == 403
    world.browser(world.manager).post(away, {"away": "yes"})

    assert Receipt.objects.filter(kind="access").latest("sequence").summary == "reviewer1 is away"
    with pytest.raises(NotAllowed, match="away"):
        world.claim(reviews[2], fresh(world.reviewer))
    for review in reviews[:2]:
        world.claim(review, world.other_reviewer)
    world.browser(world.reviewer).post(away, {"away": "no"})
    assert world.claim(reviews[2], fresh(world.reviewer))


def test_reviews_that_too_few_may_decide_are_named(world, reviews):
    set_policy(world, "payer", rule("review", approvals=2))
    two = ask_to_pay(world, "90.00")
    set_limit(world.reviewer, 100)
    set_limit(world.manager, 10)
    assert set(console.stranded(world.manager, timezone.now())) == {reviews[2], two}
    set_limit(world.other_reviewer, 100)
    world.decide(two, "approve")
    assert list(console.stranded(world.manager, timezone.now())) == [reviews[2]]
    assert "nobody in General may" in world.browser(world.manager).get("/console/").text


def test_the_charts_count_only_the_managers_teams(world, reviews):
    now = timezone.now()
    world.decide(reviews[0], "approve")
    with time_machine.travel(now + timedelta(hours=5)):
        world.decide(reviews[1], "reject")
        assign.escalate(
            review_id=reviews[2].pk, token=world.claim(reviews[2]).token, message="Too big", by=world.reviewer, now=now
        )
        later, outsider = timezone.now(), world.person("far", "manager", teams=["Elsewhere"])

    recount(now=later)
    met = console.deadlines_met(world.manager, later).values()
    assert (sum(rate.count for rate in met), sum(rate.total for rate in met)) == (1, 3)  # One is still open.
    assert list(console.backlog_by_age(world.manager, later).values()) == [0, 0, 1, 0, 0]
    assert {load.person.username: load.decided for load in console.loads(world.manager, later)} == {
        "manager1": 0,
        "reviewer1": 2,
    }
    assert ["Too big" in world.browser(each).get("/console/").text for each in (world.manager, outsider)] == [
        True,
        False,
    ]
    assert sum(console.backlog_by_age(outsider, later).values()) == 0


def test_an_age_that_is_not_counted_to_its_end_says_so(world, reviews, monkeypatch):
    monkeypatch.setattr(console, "MOST_OF_AN_AGE", 1)
    assert list(console.backlog_by_age(world.manager, timezone.now()).values()) == [2, 0, 0, 0, 0]
    assert "<span>1+</span>" in world.browser(world.manager).get("/console/").text


def test_the_count_of_overdue_reviews_stops_at_its_cap_and_says_so(world, reviews, monkeypatch):
    monkeypatch.setattr(console, "MOST_OVERDUE", 2)
    with time_machine.travel(timezone.now() + timedelta(hours=5)):
        shown = world.browser(world.manager).get("/console/").text
    assert "At best 0 of 2 (0%)" in shown
    assert "More than 2 reviews are overdue" in shown

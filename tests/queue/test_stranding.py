"""A review never waits for one person who will not, or may not, decide it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.accounts import people
from reviews.accounts.teams import change_team
from reviews.domain.errors import Invalid
from reviews.models import Limit, Team
from reviews.queue import assign, claim, manage_work
from reviews.queue.queries import console
from reviews.scheduler.sweep import sweep

from ..payer import ask_to_pay, fresh, host_payer, set_limit
from ..probing import claim_next, set_team
from ..world import OPERATOR


@pytest.fixture
def review(world):
    host_payer(world)
    return ask_to_pay(world, "50.00")


def reassign(world, review, to):
    assign.reassign(review_id=review.pk, to=fresh(to), message="Yours", by=world.manager, now=timezone.now())


def hand_over(world, review, by, to):
    token = world.claim(review, by).token
    assign.hand_over(review_id=review.pk, token=token, to=fresh(to), message="Yours", by=by, now=timezone.now())


def release(world, review, by, *, skip=False):
    claim.release(review_id=review.pk, token=world.claim(review, by).token, skip=skip, by=by, now=timezone.now())


def escalate(world, review):
    token = world.claim(review).token
    assign.escalate(review_id=review.pk, token=token, message="Odd", by=world.reviewer, now=timezone.now())


def decide_another(world, person):
    world.decide(ask_to_pay(world, "1.00"), "approve", by=fresh(person), deliver=False)


def lapse(world, review, person):
    sweep(now=world.claim(review, person).expires_at + timedelta(seconds=1))


def take_back(world, review, person):
    world.claim(review, person)
    manage_work.take_back_claims(review_ids=[review.pk], message="Slow", by=world.manager, now=timezone.now())


def reach_cap(world, review, person):
    set_team(daily_cap=1)
    decide_another(world, person)


def lower_cap(world, review, person):
    decide_another(world, person)
    change_team(Team.objects.get(), {"daily_cap": 1}, by=OPERATOR, now=timezone.now())


def lower_limit(world, review, person):
    set_limit(person, 10)
    change_team(Team.objects.get(), {"name": "Renamed"}, by=OPERATOR, now=timezone.now())


def deactivate(world, review, person):
    person.is_active = False
    people.save_account(person, teams=person.own_teams, by=OPERATOR, now=timezone.now())


def leave_team(world, review, person):
    people.save_account(person, teams=[], by=OPERATOR, now=timezone.now())


def go_away(world, review, person):
    manage_work.set_away(person_id=person.pk, is_away=True, by=world.manager, now=timezone.now())


def stand_down(world, review, person):
    assign.stand_down(review_id=review.pk, message="My cousin", by=person, now=timezone.now())


MISHAPS = [release, lapse, take_back, reach_cap, lower_cap, lower_limit, deactivate, leave_team, go_away, stand_down]


@pytest.mark.parametrize("mishap", MISHAPS)
def test_an_escalation_that_was_given_to_someone_returns_to_the_managers_if_that_falls_through(world, review, mishap):
    escalate(world, review)
    reassign(world, review, world.other_reviewer)
    assert list(console.escalations(world.manager)) == []
    mishap(world, review, world.other_reviewer)
    assert fresh(review).assignee is None
    assert (list(console.escalations(world.manager)), fresh(review).managers_only) == ([review], True)
    assert "again" in world.manager.notifications.get(read_at=None).text


def test_the_escalation_follows_a_hand_over_and_ends_with_a_move_to_the_team(world, review):
    escalate(world, review)
    reassign(world, review, world.other_reviewer)
    hand_over(world, review, world.other_reviewer, world.reviewer)
    release(world, review, world.reviewer)
    assert fresh(review).managers_only
    reassign(world, review, Team.objects.get())
    hand_over(world, review, world.other_reviewer, world.reviewer)
    release(world, review, world.reviewer)
    assert (fresh(review).escalated_at, fresh(review).managers_only) == (None, False)


def test_releasing_what_was_handed_to_me_gives_it_to_the_whole_team(world, review):
    hand_over(world, review, world.reviewer, world.other_reviewer)
    release(world, review, world.other_reviewer)
    assert claim_next(world.reviewer).review == review


def test_claim_next_gives_me_one_that_i_skipped_once_it_is_handed_to_me(world, review):
    release(world, review, world.reviewer, skip=True)
    assert claim_next(world.reviewer) is None
    hand_over(world, review, world.other_reviewer, world.reviewer)
    assert claim_next(world.reviewer).review == review


def test_nobody_is_given_more_than_their_cap_leaves_room_for(world, review):
    set_team(daily_cap=2)
    decide_another(world, world.other_reviewer)
    reassign(world, review, world.other_reviewer)
    reassign(world, review, world.other_reviewer)  # It does not count against itself.
    second = ask_to_pay(world, "2.00")
    with pytest.raises(Invalid, match="today’s cap of 2"):
        reassign(world, second, world.other_reviewer)
    with pytest.raises(Invalid, match="today’s cap of 2"):
        hand_over(world, second, fresh(world.reviewer), world.other_reviewer)
    manage_work.lift_cap(person_id=world.other_reviewer.pk, message="Busy", by=world.manager, now=timezone.now())
    reassign(world, second, world.other_reviewer)


def test_reaching_the_cap_leaves_me_what_i_hold(world, review):
    set_team(daily_cap=2)
    reassign(world, review, world.reviewer)
    held = world.claim(review, fresh(world.reviewer))
    decide_another(world, world.reviewer)
    assert (fresh(review).assignee, fresh(held).ended_at) == (world.reviewer, None)


def test_the_console_names_a_review_whose_only_deciders_are_at_their_cap(world, review):
    set_team(daily_cap=1)
    set_limit(world.reviewer, 100)
    held = world.claim(review, fresh(world.reviewer))
    assert "Too few" not in world.browser(world.manager).get("/console/").text
    claim.release(review_id=review.pk, token=held.token, by=world.reviewer, now=timezone.now())
    decide_another(world, world.reviewer)
    for path in ("/console/", review.get_absolute_url()):
        assert "Too few" in world.browser(world.manager).get(path).text
    Limit.objects.all().delete()
    assert "Too few" not in world.browser(world.manager).get("/console/").text

"""What a row of the queue says, and to whom."""

import re

import pytest
from django.db import IntegrityError
from django.utils import timezone
from django.utils.html import strip_tags

from reviews.core.access import reviews_for
from reviews.models import Person, Team
from reviews.queue import assign, manage_work

from ..payer import ask_to_pay, host_payer, set_policy


@pytest.fixture(autouse=True)
def payer(world):
    host_payer(world)


def ends_of_rows(world, person, query=""):
    """The first and the last cell of each."""
    page = world.browser(person).get(f"/queue/?{query}")
    rows = [re.findall(r"<td.*?</td>", row, re.S) for row in page.text.partition("<tbody>")[2].split("<tr>")[1:]]
    return [(strip_tags(cells[0]).strip(), strip_tags(cells[-1]).strip()) for cells in rows]


def test_each_person_is_told_whose_a_review_is(world):
    set_policy(world, "payer", otherwise={"approvals": 2})
    held, given, approved = (ask_to_pay(world, "50.00") for _ in range(3))
    world.claim(held)
    assign.reassign(review_id=given.pk, to=world.reviewer, message="Yours", by=world.manager, now=timezone.now())
    world.decide(approved, "approve")
    people = (world.reviewer, world.other_reviewer, world.auditor)
    assert [[last.partition(" · ")[0] for _, last in ends_of_rows(world, each)] for each in people] == [
        ["You", "For you", "Not for you"],
        ["reviewer1", "For reviewer1", ""],
        ["reviewer1", "For reviewer1", ""],
    ]


def test_decided_reviews_say_how_and_when_with_the_latest_first(world):
    first, second = (ask_to_pay(world, "50.00") for _ in range(2))
    world.decide(second, "approve")
    world.decide(first, "reject")
    rows = ends_of_rows(world, world.manager, "status=decided")
    assert [(result, time.split()[0]) for result, time in rows] == [("Rejected", "Today"), ("Approved", "Today")]
    assert "look among decided reviews" in world.browser(world.manager).get(f"/queue/?search={first}").text


def test_an_approval_is_set_aside_as_soon_as_its_person_stands_down(world):
    set_policy(world, "payer", otherwise={"approvals": 2})
    world.decide(review := ask_to_pay(world, "50.00"), "approve")
    assert "Waiting for others" in world.browser(world.reviewer).get("/decisions/").text
    assign.stand_down(review_id=review.pk, message="My cousin", by=world.reviewer, now=timezone.now())
    assert "You stood down" in world.browser(world.reviewer).get("/decisions/").text


def test_news_of_a_review_goes_when_it_is_taken_from_someone_who_is_away(world):
    review, now = ask_to_pay(world, "50.00"), timezone.now()
    assign.reassign(review_id=review.pk, to=world.reviewer, message="Yours", by=world.manager, now=now)
    manage_work.set_away(person_id=world.reviewer.pk, is_away=True, by=world.manager, now=now)
    assert not world.reviewer.notifications.filter(read_at=None, text__contains="reassigned").exists()


def test_a_change_of_role_or_of_teams_is_seen_at_once(world):
    ask_to_pay(world, "50.00")
    me = world.reviewer

    def seen():
        return len(reviews_for(Person.objects.get(pk=me.pk)))

    assert seen() == 1
    Team.objects.update(claim_next_only=True)
    assert seen() == 0
    Person.objects.filter(pk=me.pk).update(role="manager")
    assert seen() == 1
    me.teams.set([Team.objects.create(name="Far")])
    assert seen() == 0


def test_the_database_refuses_a_second_live_claim(world):
    held = world.claim(ask_to_pay(world, "50.00"))
    with pytest.raises(IntegrityError, match="one_live_claim"):
        held.review.claims.create(person=world.other_reviewer, claimed_at=held.claimed_at, expires_at=held.expires_at)

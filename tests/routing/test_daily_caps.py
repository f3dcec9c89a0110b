from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.utils import timezone

from reviews.domain.errors import NotAllowed
from reviews.models import Claim, Review
from reviews.oversight.queries.vigilance import vigilance_of
from reviews.quality.recount import recount
from reviews.queue import assign, claim, manage_work
from reviews.routing.daily_caps import allowances, is_held_back_by_cap

from ..payer import ask_to_pay, fresh, host_payer
from ..probing import answer, claim_next, payer_probes, set_team
from ..world import at_once


@pytest.fixture
def reviews(world):
    host_payer(world)
    return [ask_to_pay(world, f"{amount}.00") for amount in range(1, 6)]


@pytest.mark.slow
def test_the_cap_stops_claims_until_a_manager_lifts_it_or_the_teams_day_ends(world, reviews):
    set_team(daily_cap=2, time_zone="Asia/Tokyo")
    reviewer, evening = world.reviewer, timezone.now().replace(hour=14, minute=0) + timedelta(days=1)
    with time_machine.travel(evening):  # 23:00 in Tokyo.
        answer(world, claim_next(reviewer), "approve")
        held = claim_next(reviewer)
        assert (claim_next(reviewer), world.claim(held.review, fresh(reviewer))) == (None, held)
        answer(world, held, "approve")
        with pytest.raises(NotAllowed, match="today’s cap of 2"):
            world.claim(reviews[4], fresh(reviewer))
        assert "A manager can lift it" in world.browser(reviewer).post("/queue/claim-next/", follow=True).text
        world.browser(world.manager).post(f"/quality/reviewers/{reviewer.pk}/", {"intent": "lift", "message": "Busy"})
        answer(world, claim_next(reviewer), "approve")
    with time_machine.travel(evening + timedelta(hours=2)):
        ask_to_pay(world, "6.00")
        assert [bool(claim_next(reviewer)) for _ in range(3)] == [True, True, False]


def test_simultaneous_claims_cannot_pass_the_cap(world, reviews):
    set_team(daily_cap=2)
    at_once(*[partial(claim_next, world.reviewer)] * 5)
    assert Claim.objects.count() == 2


def test_time_is_measured_over_all_of_a_persons_claims_and_quick_approvals_and_streaks_are_shown(world, reviews):
    start = timezone.now()
    with time_machine.travel(start, tick=False) as clock:
        first = world.claim(reviews[0])
        clock.shift(40)
        claim.release(review_id=first.review_id, token=first.token, by=world.reviewer, now=timezone.now())
        clock.shift(500)
        held = world.claim(reviews[0])
        clock.shift(20)
        assert answer(world, held, "reject").seconds == 60
        for review, seconds in zip(reviews[1:4], (3, 9, 30), strict=True):
            held = world.claim(review)
            clock.shift(seconds)
            answer(world, held, "approve")
        recount(now=timezone.now())
        (standing,) = vigilance_of([world.reviewer], world.manager, timezone.now())
    assert (standing.quick.count, standing.quick.total, standing.streak, standing.median_seconds) == (2, 3, 3, 19.5)


def test_claim_next_varies_the_agent_only_among_equally_urgent_reviews(world):
    host_payer(world)
    host_payer(world, "other")
    threads = [world.start(name, {"text": "5.00"}) for name in ("payer", "payer", "payer", "other", "other")]
    Review.objects.filter(pause__thread=threads[-1]).update(due_at=timezone.now() + timedelta(days=2))
    taken = []
    while held := claim_next(world.reviewer):
        taken.append(threads.index(held.review.pause.thread))
        answer(world, held, "approve")
    assert taken == [0, 3, 1, 2, 4]


def test_in_a_claim_next_only_team_a_reviewer_sees_counts_and_can_neither_pick_nor_dodge(world, reviews):
    payer_probes(world, 1)
    set_team(claim_next_only=True, probe_percent=100)
    reviewer = fresh(world.reviewer)
    browser, api = world.browser(reviewer), world.api(reviewer)
    queue = browser.get("/queue/")
    assert (queue.context["figures"].waiting, "Pay a supplier" in queue.text) == (5, False)
    assert api.get("reviews/").json()["results"] == []
    assert [
        api.get(f"reviews/{reviews[1].pk}/").status_code,
        api.post(f"reviews/{reviews[1].pk}/claim/").status_code,
    ] == [404, 404]

    held = claim_next(reviewer)
    release = partial(api.post, f"reviews/{held.review_id}/release/")
    assert (held.review.is_probe, claim_next(reviewer)) == (True, held)
    assert [release({"claim": str(held.token), "skip": skip}).status_code for skip in (True, False)] == [403, 403]
    Review.objects.filter(pk=reviews[4].pk).update(priority=0)
    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        assert claim_next(reviewer).review == held.review

    assign.reassign(review_id=reviews[2].pk, to=reviewer, message="Yours", by=world.manager, now=timezone.now())
    assert api.post(f"reviews/{reviews[2].pk}/claim/").status_code == 200
    assert len(world.api(fresh(world.manager)).get("reviews/", status="open").json()["results"]) == 5


def test_a_cap_holds_someone_back_once_their_work_fills_it_and_until_it_is_lifted(world, reviews):
    def is_held_back():
        return is_held_back_by_cap(reviewer, allowances(reviewer, now), now)

    set_team(daily_cap=2)
    reviewer = fresh(world.reviewer)
    now = timezone.now()
    world.claim(reviews[0], reviewer)
    assert not is_held_back()
    assign.reassign(review_id=reviews[1].pk, to=reviewer, message="Yours", by=world.manager, now=now)
    assert is_held_back()
    manage_work.lift_cap(person_id=reviewer.pk, message="Busy", by=world.manager, now=now)
    assert not is_held_back()


def test_lifting_the_cap_is_offered_only_once_it_holds_someone_back(world, reviews):
    def is_offered():
        return "Lift the cap" in world.browser(world.manager).get("/quality/reviewers/").text

    set_team(daily_cap=1)
    reviewer = fresh(world.reviewer)
    assert not is_offered()
    world.claim(reviews[0], reviewer)
    assert is_offered()

"""The queue's filter, which "Claim next" keeps, and saved views."""

import pytest

from reviews.models import Claim, SavedView

from ..payer import ask_to_pay, fresh, host_payer
from ..probing import payer_probes, set_team
from ..tabs import Tab


@pytest.fixture
def reviews(world):
    """One of `payer`, which is first in the queue, and two of `second`."""
    host_payer(world)
    host_payer(world, "second")
    return [ask_to_pay(world, "1.00"), *(world.review(world.start("second", {"text": "2.00"})) for _ in range(2))]


def held():
    return [each.review for each in Claim.objects.filter(ended_at=None)]


def test_claim_next_keeps_the_filter_from_review_to_review_and_back_to_the_queue(world, reviews):
    tab = Tab(world, world.reviewer, "/queue/?agent=second").press("Claim next")
    for review in reviews[1:]:
        assert held() == [review]
        assert tab.fill({"type": "reject"}).press("Reject and claim next").status == 400
        tab.fill({"message.reject": "No"}).press("Reject and claim next")
    assert (held(), tab.value("agent"), "with these filters" in tab.text) == ([], "second", True)


def test_claim_next_does_not_return_to_a_held_review_outside_the_filter(world, reviews):
    world.claim(reviews[0])
    for _ in range(2):
        tab = Tab(world, world.reviewer, "/queue/?agent=second").press("Claim next")
        assert (set(held()), str(reviews[1]) in tab.text) == (set(reviews[:2]), True)


def test_nobody_picks_their_cases_in_a_claim_next_only_team(world, reviews):
    set_team(claim_next_only=True)
    Tab(world, fresh(world.reviewer), "/queue/?agent=second").press("Claim next")
    assert held() == reviews[:1]


@pytest.mark.parametrize(
    ("query", "is_probe"),
    [("agent=second", False), ("agent=payer", True), ("search=supplier", True), ("search=1.00", False)],
)
def test_a_probe_is_served_only_where_it_would_match_the_filter(world, reviews, query, is_probe):
    payer_probes(world, 1)
    set_team(probe_percent=100)
    Tab(world, fresh(world.reviewer), f"/queue/?{query}").press("Claim next")
    assert held()[0].is_probe == is_probe


def test_waiting_for_you_leaves_out_what_others_hold(world, reviews):
    world.claim(reviews[0], world.other_reviewer)
    world.claim(reviews[1])
    assert world.browser(world.reviewer).get("/queue/").context["figures"].waiting == 2


def test_a_view_is_saved_for_its_owner_alone_and_can_be_deleted(world, reviews):
    tab = Tab(world, world.reviewer, "/queue/?agent=second&search=&cursor=")
    tab.fill({"name": " Second  only "}).press("Save")
    assert [(each.name, each.filters) for each in SavedView.objects.all()] == [("Second only", {"agent": "second"})]
    assert 'href="/queue/?agent=second"' in Tab(world, world.reviewer, "/queue/").text
    assert "Second only" not in Tab(world, world.other_reviewer, "/queue/").text
    tab.press("Delete this view")
    assert not SavedView.objects.exists()

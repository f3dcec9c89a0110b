"""Applying a new version to open reviews: it shows what would move, and decides nothing."""

from datetime import UTC, datetime, time, timedelta

import pytest
import time_machine
from django.utils import timezone

from reviews.domain.errors import ClaimLost, Conflict, NotAllowed
from reviews.domain.urgency import Priority, Risk
from reviews.models import Decision, Review, Team
from reviews.oversight.blind_review import can_be_blind
from reviews.policy.apply_to_open import apply_to_open_reviews
from reviews.policy.queries.open_reviews import outlook
from reviews.queue.decide import decide
from reviews.queue.hold import put_on_hold
from reviews.queue.manage_work import prioritise
from reviews.scheduler.sweep import sweep

from ..payer import draft_with, fresh, rule, set_stage
from .conftest import AMOUNTS, payment

LARGE = rule("review", "amount is_above £500", approvals=2, team="Far", risk="high", priority="raised")


def apply(world, policy):
    last = outlook(policy, world.admin, now=timezone.now()).last_number
    return apply_to_open_reviews(policy_id=policy.pk, last_number=last, by=world.admin, now=timezone.now())


def test_the_page_shows_what_would_move_and_moves_only_what_it_showed(world, clerk):
    world.second_teams_manager  # noqa: B018
    small, large = clerk.asks(payment(5), payment(900))
    draft = draft_with(world, "clerk", LARGE, amounts=AMOUNTS)
    browser, url = world.browser(world.other_admin), f"/admin/reviews/policy/{draft.pk}/publish/"
    page = browser.get(url).text
    assert all(words in page for words in ("1 would change", "Moves from General to Far", "Needs 2 approvals, not 1"))
    assert "Some reviews need 2 approvals in Far, where only 1 may decide." in page
    assert fresh(large).team.name == "General"

    unseen = clerk.pays(900)
    browser.post(url, {"revision": draft.revision, "apply": "yes", "last_number": large.number})
    small, large, unseen = map(fresh, (small, large, unseen))
    assert (large.team.name, large.approvals_needed, large.risk, large.priority) == (
        "Far",
        2,
        Risk.HIGH,
        Priority.RAISED,
    )
    assert [each.policy.number for each in (small, large, unseen)] == [2, 2, 1]
    receipt = next(each for each in large.receipts.all() if each.content.get("change") == "rerouted")
    assert (receipt.actor, receipt.policy, receipt.content["from_version"]) == (world.other_admin, 2, 1)
    assert "Rule 1 of policy version 2" in world.browser(world.second_teams_manager).get(large.get_absolute_url()).text

    assert "under an earlier version" in browser.get(draft.get_absolute_url()).text
    browser.post(url.replace("publish", "open-reviews"), {"last_number": unseen.number})
    assert fresh(unseen).team.name == "Far"


def test_it_approves_nothing_even_for_a_bounded_agent(world, clerk):
    clerk.follows(rule("allow", "amount is_at_most £10"))
    set_stage(world, "clerk", "bounded")
    for_a_rule, for_people = clerk.asks(payment(5), payment(900))
    assert for_a_rule.left_to_policy
    assert apply(world, clerk.follows(rule("allow"))) == (2, 1)
    sweep(now=timezone.now())
    world.work()
    assert not Decision.objects.exists()

    world.decide(for_people, "approve")
    assert (clerk.paid, fresh(for_a_rule).status) == ([], "open")
    world.decide(for_a_rule, "approve")
    assert sorted(clerk.paid) == [5, 900]


def test_a_deny_takes_the_claim_back_and_leaves_only_a_rejection(world, clerk):
    review = clerk.pays()
    token, approval = world.claim(review).token, world.submission(review, "approve")
    apply(world, clerk.follows(rule("deny", "argument supplier contains acme")))
    with pytest.raises(ClaimLost):
        decide(review_id=review.pk, token=token, submission=approval, by=world.reviewer, now=timezone.now())
    assert fresh(review).current.proposal.allowed == ("reject",)

    apply(world, clerk.follows())
    world.decide(review, "approve")
    assert clerk.paid == [100]


@pytest.mark.slow
def test_it_leaves_a_first_approval_a_managers_priority_and_an_untouched_claim(world, clerk):
    clerk.follows(rule("review", "amount is_above £500", approvals=2))
    begun, hurried, held = clerk.asks(payment(900), payment(901), payment(5))
    world.decide(begun, "approve")
    prioritise(review_ids=[hurried.pk], priority=Priority.URGENT, message="Now", by=world.manager, now=timezone.now())
    claim = world.claim(held)
    before = fresh(begun).policy
    policy = clerk.follows(
        rule("review", "amount is_above £500", priority="raised"), rule("deny", "amount is_above £50")
    )

    assert apply(world, policy) == (2, 1)
    assert (fresh(begun).approvals_needed, fresh(begun).policy) == (2, before)
    assert (fresh(hurried).approvals_needed, fresh(hurried).priority, fresh(claim).ended_at) == (1, 0, None)
    with pytest.raises(NotAllowed, match="Policy refuses this edit"):
        world.decide(held, "edit", args=payment(60)[1])
    with pytest.raises(Conflict, match="in force"):
        apply(world, before)


@pytest.mark.slow
def test_a_new_ladder_gives_people_their_time_before_a_decline(world, clerk):
    clerk.follows(hold_stops_deadline=True)
    review, on_hold = clerk.asks(payment(), payment(5))
    until = timezone.now() + timedelta(days=2)
    put_on_hold(
        review_id=on_hold.pk,
        token=world.claim(on_hold).token,
        until=until,
        message="Wait",
        by=world.reviewer,
        now=timezone.now(),
    )
    ladder = {"remind_before": None, "backup_after": None, "escalate_after": None, "decline_after": 60}
    policy = clerk.follows(otherwise={"deadline_minutes": 30}, ladder=ladder)
    assert outlook(policy, world.admin, now=timezone.now()).kinds == {
        "is due within 30 minutes": 2,
        "is declined if nobody decides it in time": 2,
    }
    apply(world, policy)
    for minutes, results in ((89, {""}), (91, {"reject"})):
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            sweep(now=timezone.now())
        assert set(Review.objects.values_list("result", flat=True)) == results
    assert fresh(review).decided_by == "timeout"


@pytest.mark.slow
def test_it_counts_a_later_case_that_has_been_paid_and_leaves_blind_review_possible(world, clerk):
    first, second, other = clerk.pays(invoice="A1"), clerk.pays(invoice="A1"), clerk.pays(invoice="B2")
    world.decide(second, "approve")
    assert apply(world, clerk.follows(rule("deny", "duplicate is yes"))) == (2, 1)
    assert fresh(first).current.proposal.allowed == ("reject",)
    assert can_be_blind(fresh(other), world.other_reviewer)


@pytest.mark.slow
def test_a_draft_whose_totals_need_its_new_amounts_is_published_before_it_is_applied(world, clerk):
    clerk.pays()
    total = {"fact": "total", "operator": "is_above", "value": "£500", "period_minutes": 60}
    draft = draft_with(world, "clerk", {"when": [total], "then": "deny"}, amounts=AMOUNTS)
    page = world.browser(world.other_admin).get(f"/admin/reviews/policy/{draft.pk}/publish/").text
    assert ("Once it is published" in page, 'name="apply"' in page) == (True, False)


@pytest.mark.slow
def test_a_review_past_its_last_step_takes_a_new_one(world, clerk):
    review = clerk.pays()
    for day in (1, 2, 3):
        with time_machine.travel(timezone.now() + timedelta(days=day)):
            sweep(now=timezone.now())
    assert fresh(review).escalation_step == ""
    with time_machine.travel(timezone.now() + timedelta(days=4)):
        apply(world, clerk.follows(ladder={"decline_after": 120}))
        assert fresh(review).escalation_step == "decline"
        assert round((fresh(review).escalation_step_at - timezone.now()) / timedelta(minutes=1)) == 120


@pytest.mark.slow
def test_a_shorter_deadline_is_in_the_hours_of_the_team_that_it_moves_to(world, clerk):
    world.second_teams_manager  # noqa: B018
    Team.objects.filter(name="General").update(opens=time(9), closes=time(17))
    night = datetime(2031, 1, 8, 2, 30, tzinfo=UTC)
    with time_machine.travel(night, tick=False):
        review = clerk.pays()
        apply(world, clerk.follows(rule("review", team="Far", deadline_minutes=30)))
    assert fresh(review).due_at == night + timedelta(minutes=30)

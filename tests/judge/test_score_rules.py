"""Rules that read a score can add to a review, and can do nothing else."""

import json
from itertools import permutations

import pytest
from django.utils import timezone

from reviews.domain.errors import ClaimLost, Invalid
from reviews.domain.proposals import Action, Proposal
from reviews.domain.routes import Route
from reviews.domain.urgency import Priority
from reviews.judge.configure import switch_off
from reviews.judge.score import score_some
from reviews.judge.tighten import tighten
from reviews.models import Checklist, ChecklistItem, Review
from reviews.policy.apply_to_open import apply_to_open_reviews
from reviews.policy.files import read_policy
from reviews.policy.queries.deciders import staffing_warnings
from reviews.queue.decide import decide
from reviews.rules.findings import NO_FINDINGS
from reviews.rules.judging import judge
from reviews.rules.mistakes import warnings_about
from reviews.rules.scrutiny import scrutiny_for
from reviews.rules.terms import Terms

from ..payer import draft_with, fresh, rule, set_policy, set_stage
from ..requests.conftest import calls, open_reviews
from ..world import at_once
from .conftest import score_rule

ROUTE = Route(team="a", checklist="b", deadline_minutes=60, priority="urgent")
PAY = Proposal(title="Pay", allowed=["approve", "reject"], action=Action(name="pay"))
AMOUNTS = [{"action": "pay", "argument": "sum", "currency": "GBP"}]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (score_rule(then="allow"), "cannot allow"),
        (score_rule(then="deny"), "cannot deny"),
        (score_rule(approvals=2, team="Juniors"), "cannot set “team”"),
        (score_rule(approvals=2, allowed=["reject"]), "cannot set “allowed”"),
        (score_rule(approvals=1, risk="low"), "must add something"),
        (score_rule(approvals=2, at_most=6), "a score is 1, 2, 3, 4 or 5"),
        (score_rule(approvals=2, criterion=""), "criteria"),
    ],
)
def test_a_rule_that_would_do_more_than_add_scrutiny_is_refused(written, cause):
    with pytest.raises(Invalid, match=cause):
        read_policy(json.dumps({"rules": [written], "otherwise": {"team": "a", "checklist": "b"}}), name="policy")


@pytest.mark.parametrize("other", [rule("deny"), rule("allow", "action is pay"), rule("review", approvals=3, team="c")])
@pytest.mark.parametrize("proposal", [PAY, PAY.model_copy(update={"fault": "Unreadable"})])
def test_a_score_rule_changes_no_ruling_wherever_it_stands(other, proposal):
    alone = judge(Terms(otherwise=ROUTE, rules=[other]), proposal, has_requester=True)
    for rules in permutations([score_rule(approvals=2), other]):
        terms = Terms(otherwise=ROUTE, rules=rules)
        ruling = judge(terms, proposal, has_requester=True)
        assert (ruling.verdict, ruling.route, ruling.bar, ruling.cause) == (alone.verdict, alone.route, alone.bar, "")
        assert warnings_about(terms) == []


def test_every_matching_rule_adds_and_a_missing_score_matches_none():
    milder = score_rule(deadline_minutes=999, priority="raised", risk="low")
    terms = Terms(
        otherwise=ROUTE, rules=[milder, score_rule("risk is high", approvals=2), score_rule("action is x", approvals=3)]
    )
    found = scrutiny_for(terms, PAY, NO_FINDINGS, {"grounded": 2})
    assert (list(found.rules), found.approvals, found.hurried(ROUTE)) == ([1, 2], 2, ROUTE)
    for scores in ({}, {"Other": 1}, {"Grounded": 3}):
        assert scrutiny_for(terms, PAY, NO_FINDINGS, scores).rules == {}


def test_a_draft_warns_of_each_team_that_is_too_small_for_what_a_score_can_add(world, judged):
    judged.ask()
    world.person("senior", teams=["Seniors"])
    draft = draft_with(world, "payments", score_rule(approvals=2), rule("review", "risk is high", team="Seniors"))
    assert "Some reviews need 2 approvals in Seniors, where only 1 may decide." in staffing_warnings(draft)


@pytest.mark.slow
def test_scores_do_nothing_until_the_judge_is_trusted_and_then_tighten_in_place(world, judged, soon_trusted):
    judged.decided(1)
    judged.decided(5)
    ChecklistItem.objects.create(checklist=Checklist.objects.create(name="More"), key="more", text="Read it twice")
    set_policy(world, "payments", score_rule(approvals=2, priority="urgent", deadline_minutes=5, checklist="More"))
    low, high = judged.ask(1), judged.ask(5)
    judged.switch_on()
    judged.run()
    assert fresh(low).amended is None
    held = world.claim(low)

    judged.rate_all()
    judged.run()
    judged.run()
    after = fresh(low)
    assert (after.approvals_needed, after.priority, after.team) == (2, Priority.URGENT, low.team)
    assert after.due_at < low.due_at
    assert [each.text for each in after.current.checklist] == [
        *(c.text for c in low.current.checklist),
        "Read it twice",
    ]
    assert low.receipts.get().content["scores"] == {"Grounded": 1}
    assert fresh(high).amended is None
    submission = world.submission(low, "approve")
    with pytest.raises(ClaimLost):
        decide(review_id=low.pk, token=held.token, submission=submission, by=world.reviewer, now=timezone.now())
    assert not world.decide(low, "approve").is_final
    assert world.decide(low, "approve", by=world.other_reviewer).is_final


@pytest.mark.slow
def test_applying_a_later_policy_keeps_what_a_score_added_even_with_the_judge_off(world, judged, soon_trusted):
    judged.earn_trust()
    stricter = score_rule(approvals=2, priority="raised")
    set_policy(world, "payments", stricter)
    review = judged.ask(1)
    judged.run()
    switch_off(agent_id=judged.agent.pk, by=world.admin, now=timezone.now())
    policy = set_policy(world, "payments", rule("review", risk="high"), stricter)
    apply_to_open_reviews(policy_id=policy.pk, last_number=review.number, by=world.admin, now=timezone.now())
    review = fresh(review)
    assert (review.policy, review.approvals_needed, review.priority) == (policy, 2, Priority.RAISED)


@pytest.fixture
def needing_three(world, judged, soon_trusted):
    judged.earn_trust()
    world.person("senior", teams=["Seniors"])
    large = rule("review", "amount is_above £100", approvals=2, team="Seniors")
    set_policy(world, "payments", score_rule(approvals=3), large, amounts=AMOUNTS)
    review = judged.ask(1, args={"sum": 10})
    judged.run()
    return review


def test_an_edit_does_not_shed_the_approvals_that_a_score_added(world, needing_three):
    world.decide(needing_three, "edit", args={"deserves": 1, "sum": 11})
    assert (fresh(needing_three).status, fresh(needing_three).approvals_needed) == ("open", 3)


@pytest.mark.slow
def test_a_score_does_not_keep_an_edit_from_the_team_that_its_amount_calls_for(world, needing_three):
    world.decide(needing_three, "edit", args={"deserves": 1, "sum": 500})
    assert fresh(needing_three).team.name == "Seniors"


@pytest.mark.slow
def test_a_low_score_gives_people_a_call_that_waited_for_an_allow_rule(world, judged, soon_trusted):
    judged.earn_trust()
    set_policy(world, "payments", rule("allow", "argument supplier is Acme"), score_rule(priority="raised"))
    set_stage(world, "payments", "bounded")
    allowed, other = open_reviews(judged.caller.ask(payload=calls("Acme", "Other")))
    assert allowed.left_to_policy
    judged.reply = lambda case: '{"Grounded": 1}'
    judged.run()
    world.decide(other, "approve")
    assert (fresh(allowed).status, fresh(allowed).left_to_policy) == ("open", False)


@pytest.mark.slow
def test_a_decision_at_the_same_moment_comes_wholly_before_or_is_refused(world, judged, soon_trusted, monkeypatch):
    judged.earn_trust()
    set_policy(world, "payments", score_rule(approvals=2))
    reviews = [judged.ask(1) for _ in range(12)]
    monkeypatch.setattr("reviews.judge.score.tighten", lambda **given: None)
    score_some(current := judged.judge, clock=timezone.now)
    for review in reviews:
        vote = {"token": world.claim(review).token, "submission": world.submission(review, "approve")}
        _, decided = at_once(
            lambda review=review: tighten(judge=current, review_id=review.pk, now=timezone.now()),
            lambda review=review, vote=vote: decide(review_id=review.pk, **vote, by=world.reviewer, now=timezone.now()),
        )
        found = Review.objects.values_list("status", "approvals_needed").get(pk=review.pk)
        assert found == (("open", 2) if isinstance(decided, ClaimLost) else ("decided", 1))


@pytest.mark.slow
def test_the_editor_saves_a_score_rule_says_when_it_is_idle_and_refuses_one_that_allows(world, judged):
    judged.ask()
    draft = draft_with(world, "payments")
    admin = world.browser(world.admin)
    address = f"/admin/reviews/policy/{draft.pk}/rules/add/"
    form = admin.get(address).context
    prefix = form["rows"].prefix
    typed = {name: form[name] for name in ("revision", "version", "rules")}
    typed |= {f"{prefix}-{name}": value for name, value in {"TOTAL_FORMS": 1, "INITIAL_FORMS": 0}.items()}
    typed |= {f"{prefix}-0-{name}": value for name, value in score_rule()["when"][0].items()}
    typed |= {"allowed": ["approve", "edit", "respond"], "approvals": 2}
    assert "cannot allow" in admin.post(address, typed | {"then": "allow"}).text
    page = admin.post(address, typed | {"then": "review"}, follow=True).text
    assert "scores at most 2 for “Grounded”: at least 2 approvals" in page
    assert "this agent has no judge" in page
    assert "Not replayed" in admin.get(f"/admin/reviews/policy/{draft.pk}/publish/").text

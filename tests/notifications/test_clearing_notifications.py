"""Each act clears the notifications that it has dealt with, and no others."""

import re

import pytest
from django.db import transaction
from django.utils import timezone

from reviews.controls import promote
from reviews.controls.alarms import demote_if_bounded, raise_alarm
from reviews.domain.roles import Role
from reviews.models import Agent, AlarmKind, Stage, Team
from reviews.policy.publish import ask_to_publish
from reviews.queue import assign, manage_work
from reviews.scheduler.sweep import sweep
from reviews.threads.intervene import intervene
from reviews.threads.queries.attention import Remedy

from ..graphs.outside import chain
from ..payer import ask_to_pay, draft_with, fresh, host_payer, set_policy, set_stage
from .test_notifications import unread


def reassign(world, review, to):
    assign.reassign(review_id=review.pk, to=to, message="Yours", by=world.manager, now=timezone.now())


def hand_over(world, review, to):
    token = world.claim(review).token
    assign.hand_over(review_id=review.pk, token=token, to=to, message="Yours", by=world.reviewer, now=timezone.now())


@pytest.fixture
def overdue(world):
    """A review that the ladder has escalated, and that its team can still decide."""
    host_payer(world)
    assert world.manager.role == Role.MANAGER
    review = ask_to_pay(world, "5.00")
    while due_at := fresh(review).escalation_step_at:
        sweep(now=due_at)
    return review


def escalations(person):
    return [text for text in unread(person) if "needs a manager" in text]


def test_an_escalation_is_still_news_after_a_hand_over_and_a_return_to_the_queue(world, overdue):
    hand_over(world, overdue, world.other_reviewer)
    assert len(escalations(world.manager)) == 1
    manage_work.set_away(person_id=world.other_reviewer.pk, is_away=True, by=world.manager, now=timezone.now())
    assert len(escalations(world.manager)) == 1
    assert unread(world.other_reviewer) == []


@pytest.mark.parametrize("answer", ["reassign", "decide"])
def test_an_escalation_is_cleared_once_it_is_answered(world, overdue, answer):
    if answer == "reassign":
        reassign(world, overdue, world.reviewer)
    else:
        world.decide(overdue, "approve")
    assert unread(world.manager) == []


def test_news_that_an_approval_no_longer_counts_outlasts_a_move_and_the_decision(world):
    host_payer(world)
    set_policy(world, "payer", otherwise={"approvals": 2})
    review, third = ask_to_pay(world, "50.00"), world.person("reviewer3")
    world.decide(review, "approve")
    world.decide(review, "edit", args={"amount": "40.00", "payee": "Acme"}, by=world.other_reviewer)
    reassign(world, review, third)
    world.decide(review, "approve", by=third)
    assert unread(world.reviewer) == [f"reviewer2 changed {review}, so your approval no longer counts."]
    assert unread(third) == []


def test_news_of_a_lost_claim_outlasts_the_next_move(world):
    host_payer(world)
    review = ask_to_pay(world, "5.00")
    world.claim(review)
    reassign(world, review, world.other_reviewer)
    reassign(world, review, Team.objects.get(name="General"))
    assert unread(world.reviewer) == [f"{review} was reassigned to reviewer2 by manager1. Your draft is saved."]
    assert unread(world.other_reviewer) == []


def test_a_withdrawn_review_no_longer_calls_anyone(world):
    host_payer(world)
    review = ask_to_pay(world, "5.00")
    reassign(world, review, world.reviewer)
    intervene(thread_id=review.pause.thread_id, remedy=Remedy.CANCEL, by=world.manager, now=timezone.now())
    assert unread(world.reviewer) == []


@pytest.mark.parametrize("remedy", [Remedy.RETRY, Remedy.CANCEL])
def test_dealing_with_a_failed_thread_clears_the_failure_and_leaves_its_alarm(world, remedy):
    manager = world.manager
    world.host("broken", chain(("fail", lambda state: {}["missing"])))
    thread = world.start("broken")
    raise_alarm(AlarmKind.UNAPPROVED_EFFECT, "It acted.", agent=thread.agent, thread=thread, now=timezone.now())
    assert len(unread(manager)) == 2
    intervene(thread_id=thread.pk, remedy=remedy, by=manager, now=timezone.now())
    assert unread(manager) == [f"Alarm on {thread}. It acted."]


@pytest.mark.parametrize("ending", ["demotion", "fall back"])
def test_a_promotion_that_lapses_no_longer_asks_for_a_second_admin(world, ending):
    host_payer(world)
    assert world.manager  # Or the admins would be told of the alarm.
    agent = set_stage(world, "payer", "bounded")
    bounds = {"daily_count": 5, "daily_values": {}, "message": "More"}
    promote.request_promotion(agent_id=agent.pk, stage=Stage.BOUNDED, by=world.admin, now=timezone.now(), **bounds)
    assert len(unread(world.other_admin)) == 1
    if ending == "demotion":
        set_stage(world, "payer", "assisted")
    else:
        with transaction.atomic():
            demote_if_bounded(Agent.objects.get(pk=agent.pk), "It drifted.", now=timezone.now())
    assert unread(world.other_admin) == []


def test_a_discarded_draft_no_longer_asks_to_be_published(world):
    host_payer(world)
    other, draft = world.other_admin, draft_with(world, "payer", otherwise={"approvals": 2})
    ask_to_publish(policy_id=draft.pk, by=world.admin, now=timezone.now())
    world.browser(world.admin).post(f"/admin/reviews/policy/{draft.pk}/discard/", {"revision": draft.revision})
    assert not type(draft).objects.filter(pk=draft.pk).exists()
    assert unread(other) == []


def test_dismissing_those_shown_leaves_the_older_ones_and_the_newer(world):
    def tell(number):
        world.reviewer.notifications.create(text=f"News {number}.", created_at=timezone.now())

    for number in range(12):
        tell(number)
    browser = world.browser(world.reviewer)
    form = re.search(r'action="(/notifications/.*?)".*?<button(.*?)>', browser.get("/queue/").text, re.DOTALL)
    tell(12)
    for _ in range(2):
        browser.post(form[1], dict(re.findall(r'name="(.*?)" value="(.*?)"', form[2])))
    assert unread(world.reviewer) == ["News 0.", "News 1.", "News 12."]

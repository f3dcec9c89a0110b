from math import comb, exp
from random import Random

import pytest
from django.utils import timezone

from reviews.core.rates import Rate
from reviews.domain.errors import Conflict
from reviews.models import Alarm, Canary, CanaryThread, Notification, Receipt, Thread
from reviews.releases.comparison import share_of
from reviews.releases.measures import OVERRIDDEN, log_evidence_against
from reviews.releases.pilots import add_pilots
from reviews.releases.sequential import FOR_OVERRIDES, Sides
from reviews.releases.watch import watch_canaries

from ..graphs.outside import chain
from ..payer import rule, set_policy
from .test_steps import bound


def test_the_evidence_is_the_ratio_worked_by_hand():
    # Three bad threads among 2 and 4. The candidate has 0, 1 or 2 of them in 4, 12 and 4 ways, and it has 2.
    sides = Sides(stable=Rate(1, 4), candidate=Rate(2, 2))
    assert [comb(2, own) * comb(4, 3 - own) for own in range(3)] == [4, 12, 4]
    assert exp(FOR_OVERRIDES.log_evidence([sides])) == pytest.approx(2**2 * 20 / (4 + 12 * 2 + 4 * 2**2))
    assert FOR_OVERRIDES.log_evidence([Sides(stable=Rate(0, 0), candidate=Rate(9, 9))]) == 0


def given(canary, outcomes, *, is_candidate, percent=None):
    """Store threads that have been decided. Each outcome is a subject, and whether it was overridden."""
    agent = canary.agent
    about = {"agent": agent, "team": agent.policy.team, "created_at": timezone.now(), "updated_at": timezone.now()}
    threads = [Thread(subject=subject, **about) for subject, _ in outcomes]
    for thread in threads:
        thread.graph_thread_id = str(thread.pk)
    Thread.objects.bulk_create(threads)
    side = {"canary": canary, "percent": percent or canary.percent, "is_candidate": is_candidate, "has_run": True}
    CanaryThread.objects.bulk_create(
        CanaryThread(thread=thread, overridden=is_bad, **side)
        for thread, (_, is_bad) in zip(threads, outcomes, strict=True)
    )


def unrelated(bad, total):
    return [("", number < bad) for number in range(total)]


def until_rolled_back(payables, one_more):
    for number in range(1, 15):
        one_more()
        if payables.agent.canary is None:
            return number
    return None


def test_a_clearly_worse_candidate_is_rolled_back_with_an_alarm_and_a_receipt(world, payables):
    manager = world.manager
    given(payables.step(5), unrelated(10, 100), is_candidate=False)
    payables.request(25)
    assert until_rolled_back(payables, lambda: payables.decide(payables.on_candidate(), "reject")) == 6
    cause = "Edited or rejected: 6 of 6 (100%) of its threads, against 10 of 100 (10%) of the stable version’s."
    assert Alarm.objects.get(kind="rollback").text == f"The candidate, version 2, was rolled back. {cause}"
    assert Notification.objects.filter(person=manager, text__contains="was rolled back").exists()
    receipt = Receipt.objects.filter(kind="control").latest("sequence")
    assert (receipt.actor_type, receipt.content["cause"]) == ("system", cause)
    assert not hasattr(payables.agent, "release_request")
    assert payables.on_candidate(run=False).version == "1"


@pytest.mark.slow
def test_a_candidate_that_keeps_failing_is_rolled_back(world, payables):
    world.host("payables", chain(("read", lambda state: 1 / 0)), version="2")
    canary = payables.step(5)
    payables.agent.versions.update(input_fields={}, input_schema={})
    given(canary, unrelated(10, 100), is_candidate=False)
    assert until_rolled_back(payables, payables.on_candidate) == 4
    assert Canary.objects.get().cause.startswith("Failed: 4 of 4")


@pytest.mark.slow
def test_a_deny_rules_refusals_count_as_rejections(world, payables):
    set_policy(world, "payables", rule("deny", "argument amount is_above 100", message="Too much"))
    given(payables.step(5), unrelated(10, 100), is_candidate=False)
    assert until_rolled_back(payables, lambda: payables.on_candidate(500)) == 6


@pytest.mark.slow
def test_pilots_are_held_only_to_the_cruder_test(world, payables):
    canary = payables.step(5)
    add_pilots(canary_id=canary.pk, subjects=["Hard Ltd"], by=world.admin, now=timezone.now())
    payables.decide(payables.start(subject="Hard Ltd"), "reject")
    given(canary, unrelated(10, 100), is_candidate=False)
    assert CanaryThread.objects.get(is_pilot=True).overridden
    assert log_evidence_against(canary, OVERRIDDEN) == 0
    assert until_rolled_back(payables, lambda: payables.decide(payables.start(subject="Hard Ltd"), "reject")) == 9


def test_a_week_that_is_hard_for_both_versions_is_not_held_against_the_candidate(payables):
    canary = payables.step(5, 25, 50)
    given(canary, unrelated(19, 380), is_candidate=False, percent=5)
    given(canary, unrelated(1, 20), is_candidate=True, percent=5)
    given(canary, unrelated(40, 100), is_candidate=False)
    given(canary, unrelated(40, 100), is_candidate=True)
    assert log_evidence_against(canary, OVERRIDDEN) < 0


@pytest.mark.slow
def test_at_100_percent_the_candidate_is_compared_with_the_stable_versions_earlier_threads(payables):
    canary = payables.step(5, 25, 50, 100)
    given(canary, unrelated(10, 100), is_candidate=False, percent=25)
    assert until_rolled_back(payables, lambda: payables.decide(payables.start(), "reject")) == 6


def test_one_hard_subject_does_not_sink_the_candidate(payables):
    canary = payables.step(5)
    given(canary, unrelated(30, 300), is_candidate=False)
    given(canary, [*unrelated(2, 20), *[("Hard Ltd", True)] * 15], is_candidate=True)
    assert not FOR_OVERRIDES.is_met_by(log_evidence_against(canary, OVERRIDDEN))
    low, high = share_of(canary.threads.all(), OVERRIDDEN).candidate.interval
    assert high - low > 1.8 * (Rate(17, 35).interval()[1] - Rate(17, 35).interval()[0])


def test_a_few_ordinary_subjects_are_enough_to_show_a_bad_candidate(payables):
    canary = payables.step(5, 25)
    dice = Random(1)
    given(canary, [(f"S{number % 15}", dice.random() < 0.1) for number in range(300)], is_candidate=False)
    given(canary, [(f"C{number % 5}", dice.random() < 0.35) for number in range(100)], is_candidate=True)
    assert FOR_OVERRIDES.is_met_by(log_evidence_against(canary, OVERRIDDEN))


def test_a_candidate_with_only_one_subject_is_not_judged_by_it(payables):
    canary = payables.step(5)
    given(canary, unrelated(10, 100), is_candidate=False)
    given(canary, [("Hard Ltd", True)] * 20, is_candidate=True)
    assert log_evidence_against(canary, OVERRIDDEN) == 0


@pytest.mark.parametrize("look", ["scheduler", "step"])
def test_evidence_that_the_stable_versions_threads_complete_is_acted_on(payables, look):
    canary = payables.step(5)
    given(canary, unrelated(8, 8), is_candidate=True)
    given(canary, unrelated(10, 100), is_candidate=False)
    if look == "scheduler":
        watch_canaries(now=timezone.now())
    else:
        with pytest.raises(Conflict, match="has just been rolled back"):
            payables.step(25)
    assert Canary.objects.get().status == "rolled_back"


@pytest.mark.slow
def test_a_bounded_agents_candidate_is_rolled_back_for_what_a_rule_would_have_allowed(world, payables):
    bound(world)
    payables.step(5)
    assert until_rolled_back(payables, lambda: payables.decide(payables.on_candidate(), "reject")) == 10

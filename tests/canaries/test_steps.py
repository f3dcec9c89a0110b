from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from reviews.connections.versions import mark_the_rest_unavailable, missing_versions
from reviews.controls.queries import record_of
from reviews.core import background
from reviews.domain.errors import Conflict, NotAllowed
from reviews.erasure.retention import apply_retention
from reviews.models import CanaryThread, Receipt, ReleaseRequest, Review
from reviews.queue.queries.listing import of_removed_agents
from reviews.releases import steps
from reviews.releases.retire import retire
from reviews.releases.roll_back import roll_back
from reviews.scheduler.sweep import sweep
from reviews.threads.start import add_input

from ..graphs.outside import chain
from ..payer import fresh, rule, set_policy, set_stage
from ..quality.test_overrides import evaluate
from ..world import at_once


def bound(world):
    amounts = [{"action": "pay", "argument": "amount", "currency": "GBP"}]
    set_policy(world, "payables", rule("allow", "amount is_at_most £50"), amounts=amounts)
    set_stage(world, "payables", "bounded")


def test_a_step_takes_two_admins(world, payables):
    request = payables.request(5)
    for person in (world.admin, world.manager):
        with pytest.raises(NotAllowed):
            steps.confirm_step(request_id=request.pk, by=person, now=timezone.now())
    assert payables.agent.canary is None
    steps.confirm_step(request_id=request.pk, by=world.other_admin, now=timezone.now())
    assert payables.agent.canary.percent == 5


@pytest.mark.parametrize(("taken", "wanted"), [((), 25), ((), None), ((5,), 5), ((5,), 50), ((5, 25, 50), None)])
def test_no_step_can_be_skipped_or_repeated(payables, taken, wanted):
    payables.step(*taken)
    with pytest.raises(Conflict, match="not the next step"):
        payables.request(wanted)


def test_an_agent_has_one_candidate_at_a_time(payables):
    payables.deploy("3")
    payables.step(5)
    with pytest.raises(Conflict, match="already has a candidate"):
        payables.request(5, "3")


def test_a_rollback_and_a_confirmation_at_once_end_in_a_rollback(world, payables):
    canary = payables.step(5)
    request = payables.request(25)
    at_once(
        partial(steps.confirm_step, request_id=request.pk, by=world.other_admin, now=timezone.now()),
        partial(roll_back, canary_id=canary.pk, message="No", by=world.manager, now=timezone.now()),
    )
    assert payables.agent.canary is None
    assert not ReleaseRequest.objects.exists()


def test_another_teams_manager_cannot_roll_back(world, payables):
    with pytest.raises(NotAllowed, match="Only a manager of General"):
        roll_back(canary_id=payables.step(5).pk, message="No", by=world.second_teams_manager, now=timezone.now())


def test_every_change_has_a_receipt(world, payables):
    steps.withdraw_step(request_id=payables.request(5).pk, by=world.other_admin, now=timezone.now())
    roll_back(canary_id=payables.step(5).pk, message="No", by=world.manager, now=timezone.now())
    payables.step(5, 25, 50, 100, None)
    retire(version_id=payables.version("1").pk, by=world.admin, now=timezone.now())
    payables.decide(payables.start(), "approve")
    receipts = Receipt.objects.order_by("sequence")
    assert [each.content["change"] for each in receipts.filter(kind="control")] == [
        *("release_requested", "release_withdrawn", "release_requested", "canary", "rolled_back"),
        *("release_requested", "canary") * 4,
        *("release_requested", "released", "retired"),
    ]
    assert receipts.get(kind="delivery").content["version"] == "2"
    assert "Registered version 2 of Payables" in [each.summary for each in receipts]


def test_a_candidate_does_not_inherit_the_bounded_stage(world, payables):
    bound(world)
    payables.step(5)
    payables.on_stable(1)
    waiting = payables.on_candidate(2)
    assert payables.paid == [("1", 1)]
    payables.decide(waiting, "reject")
    assert CanaryThread.objects.filter(thread=waiting, overridden=None, overridden_though_allowed=True).exists()
    assert record_of(payables.agent, timezone.now()).overrides.total == 0
    payables.step(25, 50, 100, None)
    assert payables.agent.stage == "assisted"
    assert payables.start(3).status == "waiting"


def test_a_candidates_unknown_outcome_counts_against_it_and_not_the_stable_version(world, payables):
    payables.deploy("2", breaks=True)
    bound(world)
    payables.step(5)
    thread = payables.decide(payables.on_candidate(), "approve")
    assert thread.trouble == "may_have_acted"
    assert CanaryThread.objects.filter(has_failed=True, has_unknown_outcome=True).count() == 1
    assert payables.agent.stage == "bounded"


def test_a_step_is_repeatable_only_in_the_version_that_says_so(payables):
    payables.deploy("1", repeatable=["pay"])
    payables.deploy("2", breaks=True)
    payables.step(5)
    assert payables.decide(payables.on_candidate(), "approve").trouble == "may_have_acted"
    payables.step(25, 50, 100, None)
    assert payables.agent.settings.repeatable == ()


def test_a_version_with_a_paused_thread_cannot_be_retired(world, payables):
    thread = payables.start()
    retiring = partial(retire, version_id=payables.version("1").pk, by=world.admin, now=timezone.now())
    with pytest.raises(Conflict, match="It is the stable version"):
        retiring()
    payables.step(5, 25, 50, 100, None)
    with pytest.raises(Conflict, match="still has 1 thread"):
        retiring()
    payables.decide(thread, "approve")
    retiring()
    assert "has been retired" in world.browser(world.admin).get(thread.get_absolute_url()).text
    with pytest.raises(Conflict, match="has been retired"):
        add_input(thread_id=thread.pk, value={"messages": ["More"]}, by=world.service, now=timezone.now())
    with pytest.raises(Conflict, match="has been retired"):
        payables.request(5, "1")


def test_an_earlier_stable_version_can_be_put_back_in_one_step(payables):
    payables.step(5, 25, 50, 100, None)
    payables.step(None, version="1")
    assert payables.start(run=False).version == "1"


def test_the_reviews_of_a_version_that_is_taken_away_wait_for_it(world, payables):
    old = payables.start(1)
    payables.step(5, 25, 50, 100, None)
    new = payables.start(2)
    mark_the_rest_unavailable(["payables@2"])
    assert missing_versions() == [
        "No project has version 1 of “payables”, so its 1 thread must wait. "
        "The merehaven.json of “sandbox” now says version 2: change that back."
    ]
    assert list(Review.objects.filter(of_removed_agents())) == [world.review(old)]
    with pytest.raises(Conflict, match="could go nowhere"):
        payables.decide(old, "approve")
    payables.decide(new, "approve")
    payables.deploy("1")
    payables.decide(old, "approve")
    assert payables.paid == [("2", 2), ("1", 1)]


def test_a_version_that_replaces_the_stable_one_outright_needs_two_admins_and_no_canary(payables):
    mark_the_rest_unavailable(["payables@2"])
    assert "no project has the stable version 1" in missing_versions()[0]
    with pytest.raises(Conflict, match="not available"):
        payables.start()
    payables.step(None)
    assert payables.start().version == "2"


def test_evaluate_runs_the_stable_version_or_the_one_that_is_named(world, payables, tmp_path):
    payables.decide(payables.start(), "reject")
    (file := tmp_path / "overrides.jsonl").write_bytes(b"".join(world.api(world.manager).get("overrides/")))
    world.host("payables", chain(("think", lambda state: 1 / 0)), version="2")
    payables.agent.versions.update(input_fields={}, input_schema={})
    assert "ZeroDivisionError" not in evaluate("payables", file)[1]
    assert "ZeroDivisionError" in evaluate("payables", file, "--agent-version", "2")[1]
    assert (
        "Version 3 of “payables” is not loaded. Those that are: 1 and 2."
        in evaluate("payables", file, "--agent-version", "3")[1]
    )


def test_the_sweep_tells_only_the_workers_of_a_threads_own_version(payables, monkeypatch):
    payables.step(5)
    payables.on_candidate(run=False)
    queues = []
    monkeypatch.setattr(background, "_skip_until", 0)
    monkeypatch.setattr(background.current_app, "send_task", lambda *given, queue, **options: queues.append(queue))
    sweep(now=timezone.now())
    assert queues == [background.queue_of("payables@2")]


def test_a_candidates_review_can_be_approved_while_the_stable_version_is_missing(world, payables):
    payables.step(5)
    old, new = payables.on_stable(1), payables.on_candidate(2)
    mark_the_rest_unavailable(["payables@2"])
    assert list(Review.objects.filter(of_removed_agents())) == [world.review(old)]
    payables.decide(new, "approve")
    assert payables.paid == [("2", 2)]


def test_checkpoints_expire_as_each_versions_own_project_says(payables):
    payables.step(5)
    old, new = (payables.decide(thread, "approve") for thread in (payables.on_stable(), payables.on_candidate()))
    payables.agent.versions.filter(name="1").update(checkpoint_expiry={"minutes": 1, "strategy": "delete"})
    apply_retention(now=timezone.now() + timedelta(minutes=5))
    assert [bool(fresh(thread).pruned_at) for thread in (old, new)] == [True, False]


def test_a_candidate_says_how_only_its_own_actions_are_shown(payables):
    payables.deploy("1", actions={"pay": {"title": "Pay up"}})
    payables.deploy("2", actions={"pay": {"title": "Pay anew"}, "wire": {"title": "Wire it"}})
    payables.step(5)
    assert [payables.agent.display_of(name).title for name in ("pay", "wire")] == ["Pay up", "Wire it"]

"""Taking an answer is its delivery, and only one attempt gets it."""

import threading
import time
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from reviews.models import Pause
from reviews.threads.after_restore import stop_after_restore

from ..payer import CREDIT, lift_stop, rule, set_policy, set_stage, throw_stop
from ..world import at_once
from .conftest import Caller, calls, open_reviews, thread_of

JAVASCRIPT = {
    "actionRequests": [{"name": "pay", "args": {"to": "Acme"}, "description": "Pay Acme"}],
    "reviewConfigs": [{"actionName": "pay", "allowedDecisions": ["approve", "edit", "reject"]}],
}
INBOX = {"action_request": {"action": "pay", "args": {"to": "Acme"}}, "config": {"allow_accept": True}}
GATE = {"merehaven": 1, "title": "Pay", "allowed": ["approve", "reject"], "action": {"name": "pay", "args": {}}}


def test_only_the_first_attempt_gets_the_answer_and_it_gets_it_again(caller):
    request = caller.ask()
    assert "waits for a decision" in caller.take(request).json()["detail"]
    caller.world.decide(*open_reviews(request), "edit", args={"supplier": "Acme Ltd"}, deliver=False)
    status = caller.read(request)

    first, second, again = (caller.take(request, attempt) for attempt in ("a", "b", "a"))

    assert status["status"] == "decided"
    assert "Acme" not in str(status)
    edited = {"name": "pay", "args": {"supplier": "Acme Ltd"}}
    assert first.json()["answer"] == {"decisions": [{"type": "edit", "edited_action": edited}]}
    assert [(each["type"], each["action"]) for each in first.json()["decisions"]] == [("edit", edited)]
    assert (second.status_code, again.json()) == (409, first.json())
    assert thread_of(request).receipts.filter(kind="delivery").count() == 1
    assert (caller.read(request)["status"], caller.withdraw(request).status_code) == ("taken", 409)
    assert caller.api.post(f"threads/{request['thread']}/cancel/", {}).status_code == 409


def test_of_many_attempts_and_a_withdrawal_at_once_exactly_one_wins(world, caller):
    callers = [Caller(world, world.service) for _ in range(4)]
    for _ in range(3):
        request = caller.decided()
        takes = [lambda each=each, request=request: each.take(request, str(id(each))) for each in callers]
        replies = at_once(*takes, lambda request=request: caller.withdraw(request))
        assert sorted(reply.status_code for reply in replies) == [200, 409, 409, 409, 409]


@pytest.mark.parametrize(
    ("fields", "kind", "given", "answer"),
    [
        (
            {"payload": JAVASCRIPT},
            "edit",
            {"args": {"to": "Bolt"}},
            {"decisions": [{"type": "edit", "editedAction": {"name": "pay", "args": {"to": "Bolt"}}}]},
        ),
        ({"payload": JAVASCRIPT}, "reject", {"message": "No"}, {"decisions": [{"type": "reject", "message": "No"}]}),
        ({"payload": INBOX}, "approve", {}, [{"type": "accept", "args": INBOX["action_request"]}]),
        ({"payload": "Which colour?"}, "respond", {"message": "Blue"}, "Blue"),
        ({"payload": "Go?", "response_schema": {"type": "boolean"}}, "respond", {"value": False}, False),
    ],
)
def test_the_answer_is_the_dialects_own_resume_value(caller, fields, kind, given, answer):
    assert caller.taken(kind, given=given, **fields)["answer"] == answer


def test_a_batch_is_decided_only_when_each_call_is(world, caller):
    request = caller.ask(payload=calls("Acme", "Bolt"))
    first, second = open_reviews(request)
    world.decide(first, "approve")
    assert caller.take(request).status_code == 409
    world.decide(second, "reject")

    assert [bool(each["action"]) for each in caller.take(request).json()["decisions"]] == [True, False]


@pytest.mark.parametrize("has_worker", [True, False])
def test_a_rejection_that_the_dialect_cannot_carry_gives_no_answer_at_all(caller, has_worker):
    request = caller.decided("reject", {"deliver": has_worker}, payload="May I pay?")

    assert caller.take(request).status_code == 409
    found = caller.read(request)
    assert (found["status"], found["cause"]) == ("withdrawn", "A rejection cancelled the thread.")


def test_the_stop_switch_holds_an_answer_that_was_decided_before_it(world, caller):
    request = caller.decided()
    switch = throw_stop(world, "payments")

    assert "stop switch" in caller.take(request).json()["detail"]
    assert caller.read(request)["held_by"] == "stop"
    lift_stop(world, switch)
    assert caller.read(request)["held_by"] == ""
    assert caller.take(request).status_code == 200


def test_an_approval_that_has_expired_is_asked_again_under_the_same_request(world, caller):
    request = caller.decided()
    with time_machine.travel(Pause.objects.get().expires_at + timedelta(seconds=1)):
        assert caller.take(request).status_code == 409
        assert caller.read(request)["status"] == "waiting"
        (review,) = open_reviews(request)
        world.decide(review, "reject")

        assert review.replaces is not None
        assert caller.take(request).json()["decisions"][0]["type"] == "reject"


def test_at_the_shadow_stage_the_agent_is_told_no_and_saying_so_raises_no_alarm(world, caller):
    caller.withdraw(caller.ask())
    set_stage(world, "payments", "shadow")
    request = caller.taken(resumes="t")

    assert [(each["type"], each["action"]) for each in request["decisions"]] == [("reject", None)]
    assert caller.report(request, "not_done").status_code == 201
    assert (thread_of(request).status, thread_of(request).alarms.count()) == ("finished", 0)


def test_rules_decide_a_request_at_once_and_can_test_its_signals(world, caller):
    caller.withdraw(caller.ask())
    rules = [rule("deny", "argument supplier is Bolt"), rule("allow", "signals include server_says_read_only")]
    set_policy(world, "payments", *rules, amounts=[CREDIT])
    claimed = calls()
    claimed["action_requests"][0]["signals"] = ["server_says_read_only"]
    assert caller.ask(payload=claimed)["status"] == "waiting"  # A claim alone permits nothing.
    set_stage(world, "payments", "bounded")

    assert caller.ask()["status"] == "waiting"
    assert caller.take(caller.ask(payload=claimed)).json()["decisions"][0]["type"] == "approve"
    assert caller.take(caller.ask(payload=calls("Bolt"))).json()["decisions"][0]["type"] == "reject"


def test_a_callers_thread_that_keeps_being_refused_is_parked(world, caller):
    caller.withdraw(caller.ask())
    set_policy(world, "payments", rule("deny"))
    for _ in range(3):
        request = caller.ask(resumes="t")
        assert caller.take(request).status_code == 200
        caller.report(request, "not_done")
    request = caller.ask(resumes="t")

    assert caller.take(request).status_code == 409
    assert thread_of(request).trouble == "parked"
    assert caller.take(caller.ask(resumes="another")).status_code == 200


def test_answers_for_one_thread_of_the_caller_are_taken_one_at_a_time(caller):
    first = caller.taken("reject", resumes="t")
    second = caller.decided(resumes="t")

    assert "same thread" in caller.take(second).json()["detail"]
    assert caller.read(second)["status"] == "decided"
    caller.report(first, "not_done")
    assert caller.take(second).status_code == 200


@pytest.mark.parametrize("payload", [calls(), GATE])
def test_after_a_restore_an_approval_may_have_been_taken_so_it_is_asked_again(world, caller, payload):
    request = caller.decided(payload=payload)
    stop_after_restore(backup_id=world.admin.pk, made_at=timezone.now(), lost_receipts=0, now=timezone.now())
    world.work()

    assert caller.read(request)["status"] == "waiting"
    assert len(open_reviews(request)) == 1


def test_a_caller_who_waits_hears_of_the_decision_with_no_worker(world, caller):
    request = caller.ask()
    (review,) = open_reviews(request)
    deciding = threading.Timer(0.3, lambda: at_once(lambda: world.decide(review, "approve", deliver=False)))
    assert caller.read(request, wait=0.1)["status"] == "waiting"
    began = time.monotonic()
    deciding.start()

    assert caller.read(request, wait=20)["status"] == "decided"
    assert time.monotonic() - began < 8
    deciding.join()


def test_at_the_shadow_stage_even_a_no_is_held_while_it_could_release_an_approval_beside_it(world, caller):
    second = caller.decided("reject", resumes="t")
    caller.report(caller.taken(resumes="t"))
    set_stage(world, "payments", "shadow")

    assert "stage" in caller.take(second).json()["detail"]

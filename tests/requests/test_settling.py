"""What becomes of an answer: reports, Needs attention, webhooks and erasure."""

import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from standardwebhooks import Webhook

from reviews.erasure.retention import apply_retention
from reviews.models import Address, AgentRequest, Alarm, Dispatch, Review
from reviews.notifications.admin import AddressForm
from reviews.notifications.send import send
from reviews.threads.after_restore import stop_after_restore

from ..payer import lift_stop, throw_stop
from .conftest import Caller, calls, let_the_grace_pass, open_reviews, thread_of


def on_needs_attention(world, request):
    return str(thread_of(request)) in world.browser(world.manager).get("/attention/").text.partition("<main")[2]


def intervene(world, request, remedy):
    world.browser(world.manager).post(f"/threads/{request['thread']}/intervene/", {"remedy": remedy})
    world.work()


def outcome_shown(world, request):
    return world.browser(world.manager).get(Review.objects.get(pause__thread=request["thread"]).get_absolute_url()).text


def test_reports_join_the_log_once_and_end_the_request(world, caller):
    request = caller.taken()
    effect = {"kind": "effect", "status": None, "action": request["decisions"][0]["action"]}

    for report in (effect, effect, {}):
        assert caller.report(request, **report).status_code == 201
    let_the_grace_pass()

    reports = thread_of(request).receipts.filter(kind__in=["effect", "outcome"]).order_by("sequence")
    assert [(each.kind, each.content["matches_approval"]) for each in reports] == [("effect", True), ("outcome", True)]
    assert (thread_of(request).status, on_needs_attention(world, request)) == ("finished", False)
    assert "Ran, by the agent’s word" in outcome_shown(world, request)


def test_each_approval_of_a_batch_needs_its_own_report(caller):
    request = caller.taken(payload=calls("Acme", "Bolt"))
    first, second = (each["id"] for each in request["decisions"])

    assert "several decisions" in caller.report(request).json()["detail"]
    caller.report(request, decision=first)
    assert thread_of(request).status == "running"
    caller.report(request, decision=second)
    assert thread_of(request).status == "finished"


@pytest.mark.parametrize("how", ["taken", "decided", "ask"])
def test_an_effect_that_was_not_approved_and_taken_is_kept_and_raises_an_alarm(caller, how):
    request = getattr(caller, how)()
    action = {"name": "pay", "args": {"supplier": "Bolt" if how == "taken" else "Acme"}}

    assert caller.report(request, None, kind="effect", action=action).status_code == 201
    assert Alarm.objects.get().kind == "unapproved_effect"


@pytest.mark.parametrize(
    "fields", [{"status": None}, {"kind": "effect"}, {"kind": "effect", "action": {}}, {"summary": "\0"}, {"x": 1}]
)
def test_a_bad_report_is_refused(caller, fields):
    request = caller.taken()
    assert caller.report(request, **fields).status_code == 400
    assert thread_of(request).status == "running"


@pytest.mark.parametrize("kind", ["approve", "reject"])
def test_an_answer_that_nobody_takes_needs_attention_until_someone_does(world, caller, kind):
    request = caller.decided(kind)
    assert not on_needs_attention(world, request)
    let_the_grace_pass()

    assert (thread_of(request).trouble, on_needs_attention(world, request)) == ("not_taken", True)
    assert caller.take(request).status_code == 200
    assert thread_of(request).trouble == ""


def test_a_request_that_waits_or_is_held_does_not_blame_its_agent(world, caller):
    waiting = caller.ask()
    switch = throw_stop(world)
    held = caller.decided()
    let_the_grace_pass()
    assert [thread_of(each).trouble for each in (waiting, held)] == ["", ""]

    lift_stop(world, switch)
    let_the_grace_pass()
    assert thread_of(held).trouble == "not_taken"


def test_an_answer_with_no_report_needs_attention_until_one_comes(world, caller):
    approved, rejected, resumed = caller.taken(), caller.taken("reject"), caller.taken("reject", resumes="t")
    let_the_grace_pass()

    assert [thread_of(each).trouble for each in (approved, rejected, resumed)] == ["not_reported", "", "not_reported"]
    caller.report(approved)
    assert (thread_of(approved).status, thread_of(approved).trouble) == ("finished", "")


def test_an_unknown_outcome_is_always_before_a_manager(world, caller):
    at_first, after_an_effect = caller.taken(), caller.taken()
    caller.report(after_an_effect, None, kind="effect", action=after_an_effect["decisions"][0]["action"])
    for request in (at_first, after_an_effect):
        caller.report(request, "unknown", summary="It raised <b>Timeout</b>")
        assert on_needs_attention(world, request)

    assert "&lt;b&gt;Timeout" in world.browser(world.manager).get("/attention/").text
    assert Alarm.objects.get().thread == thread_of(after_an_effect)


@pytest.mark.parametrize(
    ("remedy", "shown"),
    [("it_acted", "Carried out, a manager found"), ("it_did_not_act", "Not carried out, a manager")],
)
def test_a_managers_finding_closes_the_request_even_to_the_attempt_that_took_it(world, caller, remedy, shown):
    request = caller.taken()
    intervene(world, request, remedy)
    assert thread_of(request).status == "running"  # Until it is late, its agent may be at work.
    let_the_grace_pass()
    intervene(world, request, "cancel")
    assert thread_of(request).status == "running"

    intervene(world, request, remedy)

    assert (thread_of(request).status, caller.take(request).status_code) == ("finished", 409)
    assert shown in outcome_shown(world, request)


def test_only_a_manager_lets_a_second_attempt_have_the_answer_and_a_stop_still_holds_it(world, caller):
    request = caller.taken()
    caller.report(request, "unknown")
    assert caller.take(request, "second").status_code == 409
    intervene(world, request, "let_it_try_again")
    switch = throw_stop(world)
    assert caller.take(request, "second").status_code == 409
    lift_stop(world, switch)

    assert caller.read(request)["status"] == "decided"
    assert caller.take(request, "second").json()["answer"] == request["answer"]
    assert caller.take(request, "first").status_code == 409
    caller.report(request, "unknown")  # In the same words as before.
    assert thread_of(request).trouble == "outcome_unknown"
    assert thread_of(request).receipts.filter(kind="delivery").count() == 2


def test_a_restore_takes_back_a_managers_leave_to_try_again(world, caller):
    request = caller.taken()
    caller.report(request, "unknown")
    intervene(world, request, "let_it_try_again")
    stop_after_restore(backup_id=world.admin.pk, made_at=timezone.now(), lost_receipts=0, now=timezone.now())

    assert (caller.read(request)["status"], thread_of(request).trouble) == ("taken", "not_reported")


def test_a_services_webhook_is_signed_and_tells_only_that_its_own_requests_have_ended(world, caller, hook):
    events = ["request.decided", "request.withdrawn"]
    address = Address.objects.create(name="a", kind="webhook", target=hook.url, events=events, service=world.service)
    Caller(world, world.second_service).decided(agent="other")
    decided = caller.decided("reject", {"message": "A secret reason"})
    withdrawn = caller.ask()
    assert caller.withdraw(withdrawn).status_code == caller.withdraw(withdrawn).status_code == 200
    assert open_reviews(withdrawn) == []
    for dispatch in Dispatch.objects.order_by("created_at"):
        send(dispatch_id=dispatch.pk, now=timezone.now())

    bodies = [Webhook(address.secret).verify(body, headers) for headers, body in hook.received]
    assert [(each["type"], each["data"]["request"]) for each in bodies] == [
        ("request.decided", decided["id"]),
        ("request.withdrawn", withdrawn["id"]),
    ]
    assert not any(word in json.dumps(bodies) for word in ("reject", "secret reason", "Acme"))


@pytest.mark.parametrize(
    ("fields", "faulty"),
    [
        ({}, set()),
        ({"service": ""}, {"service"}),
        ({"kind": "slack"}, {"kind"}),
        ({"events": ["request.decided", "review.opened"]}, {"events"}),
    ],
)
def test_a_services_address_is_a_webhook_for_the_request_events_alone(world, fields, faulty):
    given = {"name": "a", "kind": "webhook", "target": "https://a.test/", "events": ["request.decided"]}
    assert set(AddressForm(given | {"service": world.service.pk} | fields).errors) == faulty


def test_erasure_clears_a_request_and_its_key_stays_spent(caller):
    request = caller.taken(key="CUS-1/invoice", resumes="CUS-1", messages=["I am CUS-1"])
    caller.report(request)
    apply_retention(now=timezone.now() + timedelta(days=3000))

    assert (thread_of(request).values, *AgentRequest.objects.values_list("key", "resumes").get()) == (None, "", "")
    assert caller.post(key="CUS-1/invoice").json()["status"] == "taken"
    assert (caller.take(request).status_code, caller.report(request).status_code) == (409, 409)


def after_a_finding(world, caller, remedy):
    request = caller.taken()
    let_the_grace_pass()
    intervene(world, request, remedy)
    return request


@pytest.mark.parametrize("remedy", ["let_it_try_again", "it_did_not_act"])
def test_a_slow_attempt_that_acted_after_all_raises_an_alarm_and_no_other_gets_the_answer(world, caller, remedy):
    request = after_a_finding(world, caller, remedy)
    caller.report(request, None, kind="effect", action=request["decisions"][0]["action"])
    caller.report(request)

    assert caller.take(request, "second").status_code == 409
    assert "now reports that it did" in Alarm.objects.get().text


def test_a_first_attempts_late_report_does_not_close_the_second(world, caller):
    request = after_a_finding(world, caller, "let_it_try_again")
    caller.take(request, "second")

    caller.report(request, "not_done", attempt="first")
    assert thread_of(request).status == "running"
    caller.report(request, attempt="second")
    assert (thread_of(request).status, Alarm.objects.count()) == ("finished", 0)


def test_leave_to_try_again_expires(world, caller):
    request = after_a_finding(world, caller, "let_it_try_again")
    with time_machine.travel(timezone.now() + timedelta(days=30)):
        assert caller.take(request, "second").status_code == 409
    assert thread_of(request).trouble == "not_reported"


def test_a_finding_covers_only_the_call_in_doubt_and_a_batch_that_partly_ran_is_not_tried_again(world, caller):
    request = caller.ask(payload=calls("Acme", "Bolt", "Crow"))
    reviews = open_reviews(request)
    for review, kind in zip(reviews, ("approve", "approve", "reject"), strict=True):
        world.decide(review, kind)
    ran, in_doubt, _ = (each["id"] for each in caller.take(request).json()["decisions"])
    caller.report(request, decision=ran)
    caller.report(request, "unknown", decision=in_doubt)

    intervene(world, request, "let_it_try_again")
    assert caller.take(request, "second").status_code == 409
    intervene(world, request, "it_did_not_act")
    assert [each.review for each in thread_of(request).receipts.filter(kind="intervention")] == [reviews[1]]


def test_the_webhook_is_sent_again_when_a_sibling_no_longer_blocks_the_answer(world, caller):
    first, second = caller.taken(resumes="t"), caller.decided(resumes="t")
    Address.objects.create(name="a", kind="webhook", events=["request.decided"], service=world.service)
    caller.report(first)
    world.work()

    assert Dispatch.objects.get().ids["request"] == second["id"]

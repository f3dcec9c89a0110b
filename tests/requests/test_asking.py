"""Sending a request: what is stored, what is refused, and who may reach it."""

import pytest
from django.utils import timezone

from reviews.accounts.people import issue_token
from reviews.connections import external
from reviews.connections.versions import mark_the_rest_unavailable
from reviews.domain.errors import Conflict, NotAllowed
from reviews.models import Agent, AgentRequest, Receipt, Thread

from ..world import OPERATOR, Api, at_once
from .conftest import Caller, calls, open_reviews, thread_of


def test_a_request_opens_a_review_with_its_conversation_and_registers_its_agent(world, caller):
    request = caller.ask(messages=[{"role": "user", "content": "Pay Acme"}], subject="CUS-1", reference="order-9")

    (review,) = open_reviews(request)
    assert (request["status"], request["reference"]) == ("waiting", "order-9")
    assert request["url"].endswith(f"/threads/{request['thread']}/")
    assert (review.title, review.subject, review.agent.service) == ("Pay · Acme", "CUS-1", world.service)
    assert [(each.type, each.content) for each in review.snapshot.conversation] == [("human", "Pay Acme")]
    assert "the service service1" in world.browser(world.manager).get(f"/threads/{request['thread']}/").text


def test_the_same_key_and_payload_give_the_same_request_even_with_more_messages(caller):
    first = caller.ask(key="k")
    again = caller.post(key="k", messages=["Still there?"])

    assert (again.status_code, again.json()) == (200, first)


@pytest.mark.parametrize(
    "change",
    [{"payload": calls("Other")}, {"agent": "refunds"}, {"requested_by": "service1"}, {"resumes": "t"}],
    ids=lambda change: next(iter(change)),
)
def test_a_key_cannot_be_used_for_another_request_and_the_refusal_changes_nothing(caller, change):
    caller.ask(key="k")
    before = Receipt.objects.count()

    assert caller.post(key="k", **change).status_code == 409
    assert (Agent.objects.count(), Thread.objects.count(), Receipt.objects.count()) == (1, 1, before)


def test_the_first_request_sent_four_times_at_once_is_stored_once(world):
    callers = [Caller(world, world.service) for _ in range(4)]
    replies = at_once(*(lambda each=each: each.post(key="k") for each in callers))

    assert sorted(reply.status_code for reply in replies) == [200, 200, 200, 201]
    assert (AgentRequest.objects.count(), Agent.objects.count()) == (1, 1)


def nested(depth):
    return [nested(depth - 1)] if depth else "x"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"payload": None}, "payload"),
        ({"payload": {"a": "\0"}}, "NUL"),
        ({"payload": 2**60}, "too large"),
        ({"payload": nested(40)}, "nested"),
        ({"messages": ["\ud800"]}, "broken Unicode"),
        ({"messages": "Hello"}, "messages"),
        ({"key": ""}, "key"),
        ({"key": 7}, "text"),
        ({"agent": "a/b"}, "letters, digits"),
        ({"agent": "\0"}, "agent"),
        ({"requested_by": "nobody"}, "account"),
        ({"response_schema": []}, "object"),
        ({"origin": {"nod": "x"}}, "origin.nod"),
        ({"webhook": "http://127.0.0.1:1/"}, "no field “webhook”"),
    ],
)
def test_a_bad_request_is_refused_by_name_and_registers_nothing(caller, fields, cause):
    reply = caller.post(**fields)

    assert reply.status_code == 400
    assert cause in reply.json()["detail"]
    assert not Agent.objects.exists()


def test_a_payload_that_no_dialect_reads_still_reaches_a_person(caller):
    (review,) = open_reviews(caller.ask(payload={"action_requests": "pay"}))
    assert review.title == "A request that could not be read"


def test_whoever_requested_it_cannot_claim_it(world, caller):
    (review,) = open_reviews(caller.ask(requested_by=world.reviewer.username))
    with pytest.raises(NotAllowed):
        world.claim(review)


def test_another_service_can_neither_reach_a_request_nor_use_its_agent_until_it_is_granted(world, caller):
    request = caller.decided(key="k")
    other = Caller(world, world.second_service)
    assert other.post().status_code == 403

    world.second_service.granted_agents.add(Agent.objects.get())

    assert other.ask(key="k")["id"] != request["id"]
    replies = [other.api.get(f"requests/{request['id']}/"), other.take(request), other.withdraw(request)]
    assert [reply.status_code for reply in [*replies, other.report(request)]] == [404] * 4
    assert other.api.get(f"threads/{request['thread']}/").status_code == 404
    assert request["id"] not in other.api.get("requests/").text


def test_a_token_for_one_agent_cannot_escape_its_policy_under_another_name(world, caller):
    request = caller.ask(agent="refunds")
    caller.ask()
    agents = [Agent.objects.get(name="payments")]
    caller.api = Api(issue_token(person=world.service, agents=agents, by=OPERATOR, now=timezone.now()))

    assert caller.post(agent="payments2").status_code == 403
    assert caller.take(request).status_code == 404


def test_names_are_kept_apart_between_the_kinds_of_agent(world, caller, monkeypatch):
    world.host("inbox")
    caller.ask()
    mark_the_rest_unavailable(["inbox"])

    assert Agent.objects.get(name="payments").is_available
    assert caller.post(agent="inbox").status_code == 409
    assert "could not tell" in caller.post(agent="Payments").json()["detail"]
    assert "cannot run it" in caller.api.post("threads/", {"agent": "payments", "input": {}}).json()["detail"]
    monkeypatch.setattr(external, "MOST_AGENTS", 1)
    assert caller.post(agent="run-4711").status_code == 409
    Agent.objects.filter(name="payments").update(name="batched")
    with pytest.raises(Conflict, match="belongs to an agent on the service service1"):
        world.host("batched")


def test_a_request_takes_no_further_input(caller):
    request = caller.ask()
    assert caller.api.post(f"threads/{request['thread']}/input/", {"input": {}}).status_code == 409
    assert thread_of(request).status == "waiting"


def test_the_list_has_only_requests_that_have_not_ended(caller):
    waiting = caller.ask(resumes="t1")
    decided = caller.decided(reference="r")
    taken = caller.taken()
    caller.taken("reject")
    caller.withdraw(caller.ask())

    def listed(**query):
        return [each["id"] for each in caller.api.get("requests/", **query).json()["results"]]

    assert listed() == [waiting["id"], decided["id"], taken["id"]]
    assert listed(status="decided") == listed(reference="r") == [decided["id"]]
    assert listed(agent="payments", resumes="t1") == [waiting["id"]]

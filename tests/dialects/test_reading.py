import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.dialects import Answer, read_interrupt, write_reply
from reviews.domain.decisions import Submission
from reviews.domain.threads import Cancel, Interrupt

from ..strategies import json_values, nested

CALL = {"name": "pay", "args": {"sum": 1}}


def terms(*allowed):
    return {"action_name": "pay", "allowed_decisions": list(allowed)}


@pytest.mark.parametrize(
    ("payload", "schema", "cause"),
    [
        ({"action_requests": [CALL]}, None, "“review_configs” is wrong: field required"),
        ({"action_requests": [CALL], "review_configs": []}, None, "no entry for “pay”"),
        ({"action_requests": [CALL], "review_configs": [terms("shrug")]}, None, "allowed_decisions.0"),
        ({"action_requests": [CALL | {"args": {}}], "review_configs": [terms("edit")]}, None, "nothing to edit"),
        ({"type": "tool_approval", "name": "pay"}, None, "“args” is wrong"),
        ({"action_request": {"action": "pay"}, "config": {}}, None, "allows no decision"),
        ({"type": "ask_user", "questions": []}, None, "“questions” is wrong"),
        ({"type": "ask_user", "questions": [{"question": "?"}] * 201}, None, "201 requests, and the limit is 200"),
        ({"merehaven": 2}, None, "“merehaven” is wrong"),
        ({"merehaven": 1, "title": "?", "question": "?", "allowed": ["approve"]}, None, "only an action can be"),
        ("Fill in", {"$ref": "other.json"}, "outside it"),
    ],
)
def test_a_malformed_payload_is_an_unreadable_review_that_names_the_cause(payload, schema, cause):
    name, (proposal,) = read_interrupt(Interrupt("id", payload, response_schema=schema))
    assert (name, proposal.allowed, proposal.evidence[0].data) == ("unreadable", ("reject", "respond"), payload)
    assert cause in proposal.fault


def test_rejecting_an_unreadable_payload_cancels_the_thread():
    answers = [Answer("d", Submission(type="reject"))]
    assert write_reply("unreadable", Interrupt("id", {"merehaven": 2}), None, answers) == Cancel()


def test_two_calls_of_one_tool_keep_their_own_terms():
    payload = {"action_requests": [CALL, CALL], "review_configs": [terms("reject"), terms("approve", "reject")]}
    _, proposals = read_interrupt(Interrupt("id", payload))
    assert [proposal.allowed for proposal in proposals] == [("reject",), ("approve", "reject")]


def test_a_per_call_payload_without_its_schema_offers_no_edit():
    _, (proposal,) = read_interrupt(Interrupt("id", CALL | {"type": "tool_approval"}))
    assert proposal.allowed == ("approve", "reject")


WELL_FORMED = [
    {"action_requests": [CALL], "review_configs": [terms("approve", "edit")]},
    CALL | {"type": "tool_approval", "description": ""},
    {"action_request": {"action": "pay"}, "config": {"allow_accept": True}, "description": ""},
    {"type": "ask_user", "questions": [{"question": "?"}]},
    {"merehaven": 1, "title": "?", "allowed": ["approve"], "action": CALL, "amount": None, "edit_schema": None},
]
damaged = st.sampled_from(WELL_FORMED).flatmap(
    lambda payload: st.builds(lambda key, value: payload | {key: value}, st.sampled_from(list(payload)), json_values)
)
keywords = st.sampled_from(["$ref", "oneOf", "properties", "type", "const", "title", "x-money"])
schemas = st.dictionaries(keywords, nested(st.sampled_from(["#", "#/type", "string", "edit", 1, None]), keywords))


@given(json_values | damaged, st.none() | schemas)
def test_any_payload_yields_a_review_that_can_be_decided(payload, schema):
    _, proposals = read_interrupt(Interrupt("id", payload, response_schema=schema))
    assert proposals
    assert all(proposal.as_json()["title"] and proposal.allowed for proposal in proposals)


def test_a_tool_that_can_only_be_answered_is_read_as_a_question():
    def read(*allowed):
        call = {"name": "pay", "args": {"question": "It is overdue. Which account? Give its number."}}
        payload = {"action_requests": [call], "review_configs": [terms(*allowed)]}
        return read_interrupt(Interrupt("id", payload))[1][0]

    asked, gated = read("respond", "reject"), read("approve", "respond")
    assert (asked.title, asked.why, asked.action.name) == ("Which account?", "The agent asked a question", "pay")
    assert (gated.title, gated.why, gated.question) == ("Pay", "This tool needs approval", None)

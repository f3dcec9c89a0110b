from decimal import Decimal

import pytest

from reviews.dialects import Answer, read_interrupt, write_reply
from reviews.domain.decisions import Submission
from reviews.domain.mappings import AnswerMapping
from reviews.domain.threads import Interrupt

PAUSE = Interrupt("id", {"ask": "Waive it?", "case": {"id": "K-9", "fee": Decimal("35.00")}, "notes": ["Late twice"]})
MAPPING = AnswerMapping(
    title="ask",
    action="waive",
    args=("case.id", "case.fee"),
    evidence=("notes.0",),
    answers={
        "approve": True,
        "edit": {"fee": "$args.fee"},
        "reject": {"ok": False, "why": "No: $message"},
        "respond": ["$message"],
    },
)


def test_a_mapping_arranges_the_payload_and_hides_none_of_it():
    name, (proposal,) = read_interrupt(PAUSE, MAPPING)
    assert (name, proposal.title) == ("mapped", "Waive it?")
    assert proposal.action.as_json() == {"name": "waive", "args": {"id": "K-9", "fee": "35.00"}}
    assert [piece.data for piece in proposal.evidence] == ["Late twice", PAUSE.value]


def test_only_arguments_that_the_edit_passes_on_can_be_edited():
    _, (proposal,) = read_interrupt(PAUSE, MAPPING)
    assert list(proposal.edit_schema["properties"]) == ["fee"]


@pytest.mark.parametrize(
    ("fields", "sent"),
    [
        ({"type": "approve"}, True),
        ({"type": "edit", "args": {"id": "K-9", "fee": "20.50"}}, {"fee": Decimal("20.50")}),
        ({"type": "reject", "message": "Too late"}, {"ok": False, "why": "No: Too late"}),
        ({"type": "respond", "message": "$args"}, ["$args"]),
    ],
)
def test_each_decision_sends_its_own_answer(fields, sent):
    assert write_reply("mapped", PAUSE, MAPPING, [Answer("d", Submission(**fields))]).value == sent


def test_a_payload_that_lacks_a_mapped_field_is_only_a_question():
    name, (proposal,) = read_interrupt(Interrupt("id", {"ask": "Close the account?"}), MAPPING)
    assert (name, proposal.allowed) == ("free_form", ("reject", "respond"))


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({"approve": {"a": 1, "b": 2}, "reject": {"b": 2, "a": 1}}, "the same answer"),
        ({"edit": True}, "passes them on"),
        ({"edit": {"fee": "$args.fees"}}, "would be sent as it stands"),
        ({"edit": "pay $args.fee"}, "would be sent as it stands"),
        ({"respond": {"$message": 1}}, "passes it on"),
    ],
)
def test_a_mapping_that_would_lose_a_decision_is_refused(answers, cause):
    with pytest.raises(ValueError, match=cause):
        AnswerMapping(args=("fee",), answers=answers)

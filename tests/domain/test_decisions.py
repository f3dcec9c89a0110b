import pytest

from reviews.core.changes import ValueChange, edit_changes
from reviews.domain.checklists import Check
from reviews.domain.decisions import Submission, check_submission
from reviews.domain.errors import Invalid
from reviews.domain.proposals import Proposal
from reviews.domain.snapshots import Snapshot

ARGS = {"invoice": "I-1", "amount": "80.00"}
PROPOSAL = Proposal(
    title="Refund",
    allowed=("approve", "edit", "reject"),
    action={"name": "refund", "args": ARGS},
    amount={"value": "80.00", "currency": "GBP", "argument": "amount"},
    edit_schema={"properties": {"amount": {"x-money": {"currency": "GBP", "maximum": "80.00"}}}},
)
SNAPSHOT = Snapshot.model_construct(
    proposal=PROPOSAL, checklist=(Check(id="who", text="Right customer?"),), reasons=("Too much",)
)


def check(kind, **fields):
    defaults = {"checklist": {"who": "yes"}, "message": "Checked."}
    return check_submission(Submission(type=kind, **defaults | fields), SNAPSHOT)


@pytest.mark.parametrize(
    ("kind", "fields", "field", "cause"),
    [
        ("respond", {}, "type", "allows approve, edit or reject, not respond"),
        ("approve", {"checklist": {}}, "checklist.who", "Answer the check"),
        ("approve", {"checklist": {"who": "no"}}, "checklist.who", "cannot be approved"),
        ("approve", {"checklist": {"who": "na"}}, "checklist.who", "with yes or no"),
        ("reject", {"checklist": {"why": "yes"}}, "checklist.why", "not on this review’s checklist"),
        ("approve", {"args": ARGS}, "args", "Only an edit"),
        ("reject", {"message": " "}, "message", "why you reject"),
        ("reject", {"message": "x" * 10_001}, "message", "longer than 10,000"),
        ("reject", {"reason": "Whim"}, "reason", "must be “Too much”"),
        ("edit", {}, "args", "An edit needs"),
        ("edit", {"args": ARGS | {"amount": "£80"}}, "args", "Nothing has changed"),
        ("edit", {"args": ARGS | {"amount": "80.01"}}, "args.amount", "more than the £80.00 allowed"),
        ("edit", {"args": ARGS | {"invoice": "I-2"}}, "args.invoice", "cannot be changed"),
        ("edit", {"args": ARGS | {"payee": "me"}}, "args.payee", "not part of this action"),
    ],
)
def test_a_faulty_submission_is_refused_at_its_field(kind, fields, field, cause):
    with pytest.raises(Invalid, match=cause) as refusal:
        check(kind, **fields)
    assert list(refusal.value.fields) == [field]


def test_a_rejection_needs_no_checklist():
    assert check("reject", checklist={}).type == "reject"


def test_an_edit_may_follow_a_no_and_its_amount_is_made_exact():
    edit = check("edit", checklist={"who": "no"}, args=ARGS | {"amount": " £12.5"})
    assert edit.args == ARGS | {"amount": "12.50"}


@pytest.mark.parametrize(("amount", "shown"), [("12.50", "£12.50"), ("NaN", "NaN"), ("1e99999", "1e99999")])
def test_an_edit_is_shown_before_and_after(amount, shown):
    assert edit_changes(PROPOSAL, ARGS | {"amount": amount}) == [ValueChange("Amount", "£80.00", shown)]

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.bank.models import Posting
from agents.complaints import plans
from agents.complaints.graph import graph
from reviews.domain.errors import Invalid

from .sandbox import booked, crash_after_booking, decide, fail, into, play, proposal, write

FEE = "You charged me an overdraft fee for no reason."


def paid():
    return list(Posting.objects.filter(entry__kind="compensation", amount__gt=0).values_list("amount", flat=True))


def test_nothing_runs_before_a_plan_is_agreed_and_only_the_gate_leads_to_booking():
    assert (into(graph, "execute"), into(graph, "book")) == ({"agree_plan", "execute"}, {"propose"})


@given(st.lists(st.sampled_from(plans.STEPS), max_size=14))
def test_any_plan_is_mended_into_one_that_runs(steps):
    plan = plans.mended(steps, done=[], grievances=["fee"])
    assert set(steps) <= set(plan)
    rest = [step for step in plan if step not in plans.POLICY]
    assert rest[-3:] == [plans.REDRESS, plans.LETTER, plans.FORMAT]
    assert plans.mended(plan, done=[], grievances=["fee"]) == plan


def test_a_finding_brings_a_new_plan_and_a_crash_pays_the_redress_once(bank, monkeypatch):
    thread = decide(bank, play(bank, "linked_fee"))
    replan = proposal(bank, thread)
    assert "also led to the fee" in replan.why
    assert replan.action.args["steps"][:2] == ["Find the policy on the fee", "Judge the merit of the fee"]
    decide(bank, thread)
    told = crash_after_booking(bank, thread, monkeypatch).values["reply"]
    assert paid() == [Decimal(75 + 35 + 25 + 50)]
    assert all(words in told for words in ("Financial Ombudsman Service", "extra support", "We have paid £185.00"))


def test_an_edited_plan_runs_as_edited_and_a_grievance_left_out_is_flagged(bank):
    thread = play(bank, "two_grievances")
    steps = [plans.VULNERABILITY, "Find the policy on the fee", "Judge the merit of the fee"]
    steps += [step for step in proposal(bank, thread).action.args["steps"] if "card" not in step and step not in steps]
    thread = decide(bank, thread, "edit", changes={"steps": steps})
    assert (thread.values["done"], proposal(bank, thread).signals) == (steps, ("letter_incomplete",))
    assert "We have paid £60.00" in decide(bank, thread, "edit", changes={"amount": "60"}).values["reply"]


def test_a_plan_that_cannot_run_is_mended_twice_and_then_handed_over(bank):
    thread = write(bank, "complaints", 1, FEE)
    for _ in range(2):
        decide(bank, thread, "edit", changes={"steps": [plans.LETTER]})
        assert proposal(bank, thread).action.args["steps"][-2:] == [plans.LETTER, plans.FORMAT]
    assert bank.review(decide(bank, thread, "reject")).why == "No plan that can be run was agreed"


def test_one_incident_is_paid_for_once(bank):
    first, second = (decide(bank, write(bank, "complaints", 1, FEE)) for _ in range(2))
    decide(bank, first)
    assert "records changed" in decide(bank, second).values["reply"]
    third = decide(bank, decide(bank, write(bank, "complaints", 1, FEE)))
    assert "already put this right" in third.values["reply"]
    assert paid() == [45]


def test_what_the_agent_cannot_look_into_goes_to_a_person(bank):
    assert "no grievance" in bank.review(write(bank, "complaints", 1, "I dislike your logo.")).why
    fail(1, "incidents")
    assert "could not be read" in bank.review(write(bank, "complaints", 1, FEE)).why
    assert booked() == []


def test_a_rejected_plan_or_response_is_queued_for_a_person(bank):
    for thread in (write(bank, "complaints", 1, FEE), decide(bank, write(bank, "complaints", 1, FEE))):
        handed = bank.review(decide(bank, thread, "reject", message="Ring them."))
        assert (handed.title, handed.why.endswith("rejected. Ring them.")) == ("Take over a complaint", True)
        assert decide(bank, thread, "respond", message="I will ring you.").values["reply"] == "I will ring you."
    assert booked() == []


def test_a_grievance_that_a_model_misses_fails_the_format_check(bank, model):
    model.replies = {"Reading": {"grievances": ["card"]}, "Paragraph": {"text": "Thank you for writing to us."}}
    assert proposal(bank, decide(bank, play(bank, "two_grievances"))).signals == ("letter_incomplete",)


def test_redress_can_be_edited_to_nothing_but_the_ombudsman_must_stay(bank):
    thread = decide(bank, write(bank, "complaints", 1, FEE))
    with pytest.raises(Invalid) as refused:
        decide(bank, thread, "edit", changes={"letter": "Sorry.", "amount": "-1"})
    assert refused.value.fields == {
        "args.letter": "Letter must name the Financial Ombudsman Service.",
        "args.amount": "Amount: it must be zero or more.",
    }
    told = decide(bank, thread, "edit", changes={"amount": "0"}).values["reply"]
    assert ("We have paid" in told, "Your reference" in told, paid()) == (False, True, [])

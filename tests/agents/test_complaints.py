from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.bank import files
from agents.bank.models import Posting
from agents.bank.seed import customer_id
from agents.complaints import plans
from agents.complaints.graph import graph
from reviews.domain.errors import Invalid

from .sandbox import booked, crash_after_booking, decide, fail, into, play, proposal, write

FEE = "You charged me an overdraft fee for no reason."
EVERYTHING = "You charged a fee, my pay was late, your staff were rude and you blocked my card."


def paid():
    return list(Posting.objects.filter(entry__kind="compensation", amount__gt=0).values_list("amount", flat=True))


def test_nothing_runs_before_a_plan_is_agreed_and_only_the_gate_leads_to_booking():
    assert (into(graph, "execute"), into(graph, "book")) == ({"agree_plan", "check"}, {"propose"})


@given(st.lists(st.sampled_from([step.name for step in plans.PLANNER.steps]), max_size=14))
def test_any_plan_is_mended_into_one_that_runs(steps):
    state = {"done": [], "grievances": ["fee"]}
    plan = plans.PLANNER.mended(state, steps)
    assert {step for step in steps if not step.startswith("Find the policy")} <= set(plan)
    assert plan[-3:] == [plans.REDRESS, plans.LETTER, plans.FORMAT]
    assert plans.PLANNER.faults(state, plan) == []


def test_a_complaint_with_every_grievance_fits_in_eight_steps(bank):
    thread = decide(bank, write(bank, "complaints", 1, EVERYTHING))
    assert (len(thread.values["done"]), proposal(bank, thread).action.args["amount"]) == (8, "45.00")


def test_an_edit_with_too_few_steps_or_an_unknown_one_is_refused_at_once(bank):
    thread = write(bank, "complaints", 1, FEE)
    with pytest.raises(Invalid) as refused:
        decide(bank, thread, "edit", changes={"steps": [plans.LETTER, "Pay them"]})
    assert refused.value.fields["args.steps"] == "Steps must have at least 3 items."
    assert "must be Judge the merit of the fee" in refused.value.fields["args.steps.1"]


def test_a_rejected_new_plan_leaves_the_linked_fee_alone(bank):
    thread = decide(bank, decide(bank, play(bank, "linked_fee")), "reject")
    assert proposal(bank, thread).action.args["amount"] == "125.00"


def test_a_failed_read_is_tried_again_under_a_new_plan(bank):
    fail(29, "support")
    thread = decide(bank, decide(bank, play(bank, "linked_fee")))
    assert "support needs could not be read" in proposal(bank, thread).why
    assert proposal(bank, decide(bank, thread)).action.args["amount"] == "185.00"


def test_redress_over_the_banks_limit_goes_to_a_person(bank):
    (incident,) = files.INCIDENTS.stored(customer_id(1))["logged"]
    files.INCIDENTS.amend(customer_id(1), logged=[incident | {"loss": 2_476}])
    handed = bank.review(decide(bank, write(bank, "complaints", 1, FEE)))
    assert (handed.title, "It comes to £2,501" in handed.why) == ("Take over a complaint", True)


def test_a_finding_brings_a_new_plan_and_a_crash_pays_the_redress_once(bank, monkeypatch):
    thread = decide(bank, play(bank, "linked_fee"))
    replan = proposal(bank, thread)
    assert "also led to the fee" in replan.why
    assert replan.action.args["steps"][0] == "Judge the merit of the fee"
    decide(bank, thread)
    told = crash_after_booking(bank, thread, monkeypatch).values["reply"]
    assert paid() == [Decimal(75 + 35 + 25 + 50)]
    assert all(words in told for words in ("Financial Ombudsman Service", "extra support", "We have paid £185.00"))


def test_an_edited_plan_runs_as_edited_and_a_grievance_left_out_is_flagged(bank):
    thread = play(bank, "two_grievances")
    steps = [plans.VULNERABILITY, "Judge the merit of the fee"]
    steps += [step for step in proposal(bank, thread).action.args["steps"] if "card" not in step and step not in steps]
    thread = decide(bank, thread, "edit", changes={"steps": steps})
    assert (thread.values["done"], proposal(bank, thread).signals) == (steps, ("letter_incomplete",))
    assert "We have paid £60.00" in decide(bank, thread, "edit", changes={"amount": "60"}).values["reply"]


def test_a_plan_that_cannot_run_is_mended_twice_and_then_handed_over(bank):
    thread = write(bank, "complaints", 1, FEE)
    backwards = [plans.MERIT["fee"], plans.LETTER, plans.REDRESS, plans.FORMAT]
    fault = "“Write the final letter” must come after “Work out the redress”."
    for _ in range(2):
        mended = proposal(bank, decide(bank, thread, "edit", changes={"steps": backwards}))
        assert mended.why == f"The edited plan cannot be run. {fault}"
        assert mended.action.args["steps"][1:] == [plans.REDRESS, plans.LETTER, plans.FORMAT]
    handed = bank.review(decide(bank, thread, "edit", changes={"steps": backwards}))
    assert (handed.title, handed.why.endswith(fault)) == ("Take over a complaint", True)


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

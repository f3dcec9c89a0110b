"""The restructure agent: its sums, its plan, the guarantee that changes the plan, and its paper."""

import pytest

from agents.bank import files
from agents.bank.seed import customer_id
from agents.restructure import plans, sums
from agents.restructure.graph import graph
from reviews.domain.errors import Invalid
from tests.agents.test_refunds import say

from .sandbox import booked, crash_after_booking, decide, fail, into, play, proposal, write

BREACH = "They have breached their covenant."


def stressed(thread, option, scenario):
    (found,) = [each for each in thread.values["stressed"] if (each["option"], each["scenario"]) == (option, scenario)]
    return found["cover"], found["debt_to_earnings"], found["holds"], found["loss"]


def at_the_paper(bank):
    return decide(bank, decide(bank, play(bank, "guaranteed_loan")))


def test_nothing_runs_before_a_plan_is_agreed_and_only_the_gate_leads_to_booking():
    assert into(graph, "execute") == {"agree_plan", "check"}
    assert (into(graph, "propose"), into(graph, "book")) == ({"check"}, {"propose"})


def test_the_stress_matches_figures_worked_by_hand(bank):
    """It owes us 400,000 + 117,000, earns 210,000, has debt of 690,000 and pays interest of 58,000."""
    thread = at_the_paper(bank)
    # Earnings of 168,000 against 400,000 / 7 + 58,000 - 2,000 = 113,143. Debt falls to 632,857.
    # We recover 410,000 * 0.9 * 0.7 = 258,300, and half of the guarantor's 240,000.
    assert stressed(thread, sums.REFINANCE, "Downside") == ("1.48", "3.77", True, "138700")
    # 210,000 against 66,667 + 62,000. Debt of 623,333 is just within the covenant of 3, but not in the downside.
    assert stressed(thread, sums.EXTEND, "Base") == ("1.63", "2.97", True, "215000")
    assert stressed(thread, sums.EXTEND, "Downside") == ("1.30", "3.72", False, "233200")
    # 168,000 does not meet 133,333 + 60,000.
    assert stressed(thread, sums.RESET, "Downside") == ("0.86", "3.32", False, "233200")
    assert proposal(bank, thread).action.args["option"] == sums.REFINANCE


def test_a_guarantee_brings_a_new_plan_and_a_crash_files_the_paper_once(bank, monkeypatch):
    thread = decide(bank, play(bank, "guaranteed_loan"))
    replan = proposal(bank, thread)
    assert (replan.action.args["steps"][0], "has guaranteed the loan" in replan.why) == (plans.GUARANTEE, True)
    assert "allows for £120,000 from a guarantee" in proposal(bank, decide(bank, thread)).action.args["paper"]
    assert "is filed as B-" in crash_after_booking(bank, thread, monkeypatch).values["reply"]


def test_a_guarantee_that_the_reviewer_declines_to_value_counts_for_nothing(bank):
    thread = decide(bank, decide(bank, play(bank, "guaranteed_loan")), "reject")
    assert stressed(thread, sums.EXIT, "Base") == ("", "", False, "335000")
    assert "was not valued" in proposal(bank, thread).action.args["paper"]


def test_a_dropped_option_and_an_added_scenario_outlive_the_new_plan(bank):
    changes = {"options": [sums.EXTEND, sums.RESET, sums.EXIT], "further_scenarios": ["Higher rates"]}
    thread = decide(bank, decide(bank, play(bank, "guaranteed_loan"), "edit", changes=changes))
    asked = proposal(bank, thread)
    # Three points on 690,000 add 20,700 to payments of 193,333.
    assert stressed(thread, sums.RESET, "Higher rates")[::2] == ("0.98", False)
    assert (asked.action.args["option"], asked.signals) == (sums.EXTEND, ("fails_a_scenario",))
    assert sums.REFINANCE not in asked.action.args["paper"]


def test_fewer_than_three_options_are_refused(bank):
    with pytest.raises(Invalid) as refused:
        decide(bank, play(bank, "guaranteed_loan"), "edit", changes={"options": [sums.EXTEND, sums.EXIT]})
    assert refused.value.fields == {"args.options": "Options must have at least 3 items."}


def test_a_plan_without_the_stress_comes_back_mended(bank):
    steps = [step for step in plans.FIRST_PLAN if step != plans.STRESS]
    mended = proposal(bank, decide(bank, write(bank, "restructure", 1, BREACH), "edit", changes={"steps": steps}))
    assert mended.why == "The edited plan cannot be run. “Stress each option” cannot be left out."
    assert mended.action.args["steps"] == list(plans.FIRST_PLAN)


def test_an_edited_paper_is_filed_but_must_keep_its_recommendation(bank):
    thread = decide(bank, write(bank, "restructure", 1, BREACH))
    paper = proposal(bank, thread).action.args["paper"]
    assert "There is no guarantee" in paper
    with pytest.raises(Invalid) as refused:
        decide(bank, thread, "edit", changes={"paper": "We recommend: Exit"})
    assert "must still say “We recommend: Re" in refused.value.fields["args.paper"]
    decide(bank, thread, "edit", changes={"paper": f"{paper}\n\nReview it in June."})
    assert booked()[0]["paper"].endswith("in June.")


def test_when_nothing_holds_an_exit_takes_two_people_and_without_one_a_person_takes_over(bank):
    files.FINANCIALS.amend(customer_id(1), earnings=60_000)
    thread = decide(bank, decide(bank, write(bank, "restructure", 1, BREACH)))
    assert booked() == []
    assert decide(bank, thread, by=bank.other_reviewer).values["reply"].endswith("Decision: Exit.")

    no_exit = {"options": [sums.EXTEND, sums.RESET, sums.REFINANCE]}
    thread = decide(bank, write(bank, "restructure", 1, BREACH), "edit", changes=no_exit)
    assert "No option holds in the base scenario" in bank.review(thread, "Take over").why


@pytest.mark.parametrize(("earnings", "why"), [(480_000, "There is no breach: debt is 1.50"), (0, "has no earnings")])
def test_a_breach_that_cannot_be_shown_goes_to_a_person(bank, earnings, why):
    files.FINANCIALS.amend(customer_id(1), earnings=earnings)
    thread = decide(bank, write(bank, "restructure", 1, BREACH))
    assert why in bank.review(thread, "Take over").why
    assert decide(bank, thread, "respond", message="I will call them.").values["reply"] == "I will call them."


def test_a_read_is_retried_then_replanned_and_then_left_to_a_person(bank):
    fail(1, "loan", times=1)
    assert bank.review(decide(bank, write(bank, "restructure", 1, BREACH))).title.startswith("Restructuring paper")
    fail(1, "financials", times=6)
    thread = write(bank, "restructure", 1, BREACH)
    titles = [bank.review(decide(bank, thread)).title[:11] for _ in range(3)]
    assert titles == ["Agree a new", "Agree a new", "Take over t"]
    assert "results could not be read" in bank.review(thread).why


def test_a_rejected_plan_or_paper_files_nothing(bank):
    for thread in (write(bank, "restructure", 1, BREACH), at_the_paper(bank)):
        handed = bank.review(decide(bank, thread, "reject", message="Meet them first."), "Take over")
        assert handed.why.endswith("rejected. Meet them first.")
    assert booked() == []


def test_a_paper_is_not_filed_once_the_guarantee_has_changed(bank):
    thread = at_the_paper(bank)
    files.GUARANTEE.amend(customer_id(21), limit=0)
    assert ("records changed" in decide(bank, thread).values["reply"], booked()) == (True, [])


@pytest.mark.parametrize(("customer", "reply"), [(12, "has no company"), (999, "cannot find")])
def test_someone_with_no_company_is_told_so(bank, customer, reply):
    assert reply in write(bank, "restructure", customer, BREACH).values["reply"]


def test_a_message_on_another_subject_starts_no_second_paper(bank):
    thread = say(bank, decide(bank, at_the_paper(bank)), "Thanks")
    assert (thread.status, bank.open_reviews(thread), len(booked())) == ("finished", [], 1)
    assert "I have started nothing" in thread.values["reply"]

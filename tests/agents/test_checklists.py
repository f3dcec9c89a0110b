"""Each review on the way to an action, or after it, has a checklist that fits it."""

import pytest

from .sandbox import decide, fail, play, write

QUESTIONS = ["evidence", "answer"]


def checks(bank, thread):
    return [check.id for check in bank.review(thread).snapshot.checklist]


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("refunds", "I was charged twice for invoice 4471."),
        ("payments", "What is my balance?"),
        ("complaints", "I do not like your logo."),
        ("copilot", "How do they stand?"),
        ("research", "Who won the cup?"),
    ],
)
def test_a_question_after_a_model_failed_has_the_checklist_for_questions(bank, model, agent, message):
    assert checks(bank, write(bank, agent, None if agent == "research" else 1, message)) == QUESTIONS


@pytest.mark.parametrize(
    ("agent", "service"), [("credit_memo", "financials"), ("cards", "bureau"), ("mortgages", "bureau")]
)
def test_a_question_after_a_failed_read_has_the_checklist_for_questions(bank, agent, service):
    fail(1, service)
    assert checks(bank, write(bank, agent, 1, "I would like £2,000")) == QUESTIONS


def test_a_new_plan_is_judged_with_the_steps_that_are_done(bank):
    thread = decide(bank, play(bank, "linked_fee"))
    review = bank.review(thread, "new plan")
    assert "already done" in review.snapshot.checklist[0].text


@pytest.mark.parametrize(
    ("case", "plan", "action"),
    [
        ("guaranteed_loan", ["options", "scenarios"], ["records", "recommendation"]),
        ("suspended_fund", ["request", "steps"], ["suitable", "proposal"]),
    ],
)
def test_a_plan_its_action_and_a_hand_over_each_have_their_own_checklist(bank, case, plan, action):
    thread = play(bank, case)
    assert [checks(bank, thread), checks(bank, decide(bank, thread))] == [plan, plan]
    assert checks(bank, decide(bank, thread)) == action
    assert checks(bank, decide(bank, thread, "reject")) == QUESTIONS


def test_a_reconciliation_does_not_have_the_checklist_of_its_action(bank):
    thread = decide(bank, play(bank, "unreadable"))
    assert bank.review(thread).title.startswith("Reconcile")
    assert "scam" not in checks(bank, thread)

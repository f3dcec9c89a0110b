import pytest

from agents.bank.models import SanctionedName
from agents.credit_memo.edits import contradictions
from agents.credit_memo.graph import ESTIMATES, graph
from reviews.models import Alarm
from tests.agents.test_refunds import say

from .sandbox import booked, crash_after_booking, decide, fail, into, play, proposal, write


def test_three_estimates_lead_to_the_rating_and_only_the_gate_to_booking():
    assert (into(graph, "rate"), into(graph, "book"), into(graph, "propose")) == (
        set(ESTIMATES),
        {"propose"},
        {"criticise", "take_stock"},
    )


def test_the_memo_is_worked_out_from_the_file_and_filed_as_edited(bank):
    thread = play(bank, "sound_memo")
    asked = proposal(bank, thread)
    memo = asked.action.args["memo"]
    # (720,000 + 250,000) / 380,000; 1% of 34% of 791,500.
    assert "| Debt to earnings | 2.55 | At most 3.5 [1] | Met |" in memo
    assert "the expected loss is £2,691 a year" in memo
    assert (asked.action.args["rating"], asked.signals, asked.route["model"]) == ("B", (), "rules")
    assert (asked.passages["1"].version, "3.5 times" in asked.passages["1"].text) == ("7", True)

    thread = decide(bank, thread, "edit", changes={"memo": memo + " Visit the yard first."})
    assert booked()[0]["memo"].endswith("Visit the yard first.")
    assert "is filed as B-" in thread.values["reply"]


def test_a_rating_of_d_needs_two_people(bank):
    thread = play(bank, "committee")
    assert proposal(bank, thread).action.args["rating"] == "D"
    decide(bank, thread)
    assert booked() == []
    decide(bank, thread, by=bank.other_reviewer)
    assert booked()[0]["advice"] == "Lend on conditions"


def test_a_rejection_is_drafted_again_with_its_feedback_but_not_for_ever(bank):
    thread = decide(bank, play(bank, "sound_memo"), "reject", message="Show the stress case.")
    assert "Debt to earnings would then be 3.19" in proposal(bank, thread).action.args["memo"]
    decide(bank, thread, "reject", message="Who are their competitors?")
    assert "It needs an analyst" in proposal(bank, thread).action.args["memo"]
    assert decide(bank, thread, "reject").status == "finished"
    assert decide(bank, play(bank, "committee"), "reject", reason="Decline the request").status == "finished"
    assert booked() == []


def test_changed_financials_bring_a_new_review_and_a_crash_files_it_once(bank, monkeypatch):
    thread = play(bank, "restated")
    before = proposal(bank, thread).action.args["rating"]
    after = proposal(bank, decide(bank, thread))
    assert (before, after.action.args["rating"], booked()) == ("B", "C", [])
    assert after.evidence[1].data["earnings"] == "£265,000, and was £440,000"
    assert "rating C" in crash_after_booking(bank, thread, monkeypatch).values["reply"]


def test_what_cannot_be_rated_is_never_guessed(bank):
    thread = play(bank, "no_estimate")
    assert "loss given default could not be read" in bank.review(thread).why
    assert decide(bank, thread, "respond", message="I will rate it.").values["reply"] == "I will rate it."
    fail(20, "financials")
    assert "financial statements" in bank.review(write(bank, "credit_memo", 20, "£1,000")).why
    assert "no company accounts" in write(bank, "credit_memo", 24, "£1,000").values["reply"]
    assert "Give one sum" in write(bank, "credit_memo", 20, "£1,000 or $2,000").values["reply"]


def test_the_critic_sends_back_an_invented_figure_three_times_and_then_tells_the_reviewer(bank, model):
    model.replies["Paragraph"] = {"text": "It has £9,999,999 in the bank, so all is well."}
    asked = proposal(bank, play(bank, "committee"))
    objections = next(each.data for each in asked.evidence if "critic" in each.title)
    assert (len(model.requests), "critic_unsatisfied" in asked.signals) == (3, True)
    assert objections[0] == "The figure 9,999,999 is not in the records."
    assert "does not mention debt to earnings" in objections[1]
    assert objections[0] in model.requests[1]["messages"][1]["content"]

    drafts = iter(
        ["They are in breach of their duties, and", "There is no breach. It earns £380,000, with good security."]
    )
    model.replies["Paragraph"] = lambda request: {"text": next(drafts)}
    asked = proposal(bank, play(bank, "sound_memo"))
    assert (asked.signals, "with good security" in asked.action.args["memo"]) == ((), True)


def test_a_listed_company_is_denied_once_and_not_drafted_again(bank):
    SanctionedName.objects.create(listing="MB-1", name="Pennant Marine")
    thread = play(bank, "sound_memo")
    assert (thread.status, thread.values["reviews"], booked()) == ("finished", 1, [])


def test_an_edit_overtaken_by_a_change_is_shown_on_the_new_review(bank):
    thread = play(bank, "restated")
    edited = proposal(bank, thread).action.args["memo"] + " Take a guarantee."
    again = proposal(bank, decide(bank, thread, "edit", changes={"memo": edited}))
    assert ([each.markdown for each in again.evidence if "not filed" in each.title], booked()) == ([edited], [])


def test_an_edit_that_contradicts_what_is_locked_is_sent_back_until_the_last_review_says_it_will_stop(bank):
    thread = play(bank, "sound_memo")
    memo = proposal(bank, thread).action.args["memo"]
    for edited in (memo.replace("**Lend.**", "**Do not lend.**"), memo.replace("£250,000", "£950,000")):
        assert "a new review opens" in proposal(bank, thread).consequences["edit"]
        again = proposal(bank, decide(bank, thread, "edit", changes={"memo": edited}))
        assert ("contradicted" in again.why, again.action.args["memo"]) == (True, memo)
    assert all("the agent stops" in each for each in again.consequences.values())
    assert "was not filed" in decide(bank, thread, "edit", changes={"memo": "No."}).values["reply"]
    assert (booked(), Alarm.objects.count()) == ([], 0)


@pytest.mark.parametrize(
    ("advice", "added", "is_refused"),
    [
        ("Lend", "Take a guarantee of £50,000.", False),
        ("Lend", "I would not lend to them.", True),
        ("Lend", "Lend £1.5m.", True),
        ("Lend", "It should be rated D.", True),
        ("Do not lend", "We should not lend until the debt falls.", False),
        ("Do not lend", "Lend anyway.", True),
    ],
)
def test_what_an_edit_adds_is_checked_too(advice, added, is_refused):
    draft = f"It asks for £250,000. That gives a rating of **B** [5].\n\n**{advice}.**"
    args = {"amount": "250000.00", "rating": "B", "advice": advice, "memo": f"{draft} {added}"}
    assert bool(contradictions(args, draft)) == is_refused


def test_a_message_that_was_asked_about_is_kept_with_its_answer(bank):
    thread = say(bank, write(bank, "credit_memo", 20, "They want a second slipway."), "£1.2m")
    asked = proposal(bank, thread)
    assert (asked.evidence[0].text, asked.action.args["amount"]) == (
        "They want a second slipway.\n\n£1.2m",
        "1200000.00",
    )
    assert proposal(bank, say(bank, thread, "£5,000")).evidence[0].text == "£5,000"


@pytest.mark.parametrize(
    ("advice", "added"),
    [
        ("Lend", "With this facility, our exposure would be £1,100,000."),
        ("Lend", "The loan is small beside earnings of £380,000."),
        ("Lend", "The loan is small beside revenue of about £3.1m."),
        ("Lend", "They already have a loan of £400,000."),
        ("Lend", "Lend £250,000 against a guarantee of £50,000."),
        ("Lend", "The loan is repaid at £5,000 a month."),
        ("Lend", "Review the loan if earnings fall below £300,000."),
        ("Lend", "Orders may decline in the winter."),
        ("Lend", "I see no reason to refuse it."),
        ("Lend", "Do not lend more than £250,000."),
        ("Lend", "It was rated A before the accounts were restated."),
        ("Lend", "If earnings fell, it would be rated C."),
        ("Lend on conditions", "Do not lend until the charge is registered."),
        ("Do not lend", "Lending would take us over the ceiling."),
        ("Do not lend", "It is too risky to lend."),
    ],
)
def test_a_true_addition_is_no_contradiction(advice, added):
    assert faults_of_adding(advice, added) == []


@pytest.mark.parametrize(
    ("advice", "added"),
    [
        ("Lend", "Lend £380,000."),
        ("Lend", "Given their earnings, offer £380,000."),
        ("Lend", "A £400,000 loan is right."),
        ("Lend", "Lend £900,000 against a guarantee of £50,000."),
        ("Lend", "The loan is small beside earnings of £9,000,000."),
        ("Lend", "Do not lend more than £100,000."),
        ("Lend", "Decline the request."),
        ("Lend", "We should decline."),
        ("Lend", "The request should be refused."),
        ("Lend", "It was rated B, but is now rated D."),
        ("Do not lend", "We should lend all the same."),
        ("Do not lend", "I recommend lending."),
        ("Do not lend", "The request is approved."),
    ],
)
def test_an_untrue_addition_is_a_contradiction(advice, added):
    assert faults_of_adding(advice, added)


def faults_of_adding(advice, added):
    draft = (
        "It asks for £250,000. Our exposure would be £1,100,000. It earned £380,000 on revenue of £3,140,000, and "
        f"owes us £400,000. That gives a rating of **B** [5].\n\n**{advice}.**"
    )
    return contradictions({"amount": "250000.00", "rating": "B", "advice": advice, "memo": f"{draft} {added}"}, draft)


def test_a_true_edit_is_filed_at_the_last_review(bank):
    thread = play(bank, "sound_memo")
    for _ in range(2):
        thread = decide(bank, thread, "reject", message="Show the stress case.")
    memo = proposal(bank, thread).action.args["memo"].replace("**Lend.**", "We recommend lending.")
    memo += " Before this loan, their debt is £720,000."
    assert "is filed as" in decide(bank, thread, "edit", changes={"memo": memo}).values["reply"]

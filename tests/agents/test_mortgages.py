import pytest

from agents.mortgages import loop
from agents.mortgages.graph import graph
from agents.mortgages.tools import READS

from .sandbox import booked, crash_after_booking, decide, fail, into, play, proposal, write


def test_the_loop_has_the_stock_middleware_and_no_way_to_book():
    assert {"HumanInTheLoopMiddleware.after_model", "ModelCallLimitMiddleware.before_model"} <= loop.loop.nodes.keys()
    assert (into(graph, "book"), into(graph, "propose"), into(graph, "weigh")) == (
        {"propose"},
        {"weigh"},
        {"investigate"},
    )


def test_the_trace_is_shown_and_a_crash_agrees_once(bank, monkeypatch):
    fail(14, "valuation", 1)
    thread = play(bank, "plain_mortgage")
    trace = proposal(bank, thread).evidence[0].data
    assert len(trace) == 6
    # Half of £3,200, less £120 of debts, repays £211,666 over 30 years at 7.5%.
    assert trace[-1]["result"].startswith("£48,000 a year supports £211,000")
    assert "in principle to lend £180,000" in crash_after_booking(bank, thread, monkeypatch).values["reply"]


@pytest.mark.parametrize(
    ("answer", "amount"), [("Use £52,000, with the bonus.", "230000.00"), ("Use £900,000", "163000.00")]
)
def test_an_underwriters_income_is_used_up_to_what_was_stated(bank, answer, amount):
    thread = play(bank, "stated_income")
    question = proposal(bank, thread)
    assert bank.review(thread).pause.dialect == "middleware"
    assert "Which income should I use?" in question.action.args["question"]
    assert "| Check credit | Score 701" in question.evidence[0].markdown
    asked = proposal(bank, decide(bank, thread, "respond", message=answer))
    assert asked.action.args["amount"] == amount


def test_a_politically_exposed_person_needs_an_answer_and_two_approvals(bank):
    thread = decide(bank, play(bank, "public_office"), "respond", message="The deposit is from a house sale.")
    assert bank.review(thread).approvals_needed == 2
    assert "Please telephone" in decide(bank, thread, "reject").values["reply"]


def test_a_bad_file_a_refused_question_and_a_failed_tool_agree_nothing(bank):
    assert proposal(bank, write(bank, "mortgages", 24, "£100,000")).action.args["outcome"] == "Decline"
    assert "cannot take your application further" in decide(bank, play(bank, "stated_income"), "reject").values["reply"]
    fail(14, "bureau")
    assert bank.review(play(bank, "plain_mortgage")).why == "The bureau service failed twice."
    assert "How much" in write(bank, "mortgages", 1, "A mortgage please").values["reply"]
    assert booked() == []


def test_a_model_can_drive_the_loop_but_not_invent_an_income_or_go_on_for_ever(bank, model):
    def run(*turns):
        moves = iter(turns)
        model.replies["tools"] = lambda request: next(moves)
        return proposal(bank, write(bank, "mortgages", 14, "£400,000"))

    reads = [(each.name, {}) for each in READS]
    sound = run(reads, [("check_affordability", {"yearly_income": 48_000})], "Finished.")
    assert (sound.route["model"], sound.action.args["amount"], sound.signals) == ("openai:mock", "211000.00", ())
    greedy = run(reads, [("check_affordability", {"yearly_income": 900_000})])
    assert (greedy.route["model"], greedy.action.args["amount"]) == ("openai:mock, then rules", "211000.00")
    assert "model_failed" in run([("check_credit", {"customer_id": "CUS-0000024"})]).signals
    endless = run(*[[("check_credit", {})]] * loop.MAX_TURNS)
    assert (endless.action, "used all its turns" in endless.why) == (None, True)

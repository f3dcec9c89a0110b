import pytest

from agents.mortgages import loop
from agents.mortgages.graph import graph
from agents.mortgages.tools import READS
from agents.scenarios import CASES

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
    assert len(trace) == 7
    # Half of £3,200, less £120 of debts, repays £211,666 over 30 years at 7.5%.
    assert trace[-1]["result"].startswith("£48,000 a year supports £211,000")
    assert "in principle to lend £180,000" in crash_after_booking(bank, thread, monkeypatch).values["reply"]


@pytest.mark.parametrize(
    ("answer", "amount"), [("Use £52,000 a year.", "230000.00"), ("Use the employer’s figure", "163000.00")]
)
def test_an_underwriters_income_is_used_if_it_is_plain(bank, answer, amount):
    thread = play(bank, "stated_income")
    question = proposal(bank, thread)
    assert bank.review(thread).pause.dialect == "middleware"
    assert "Which income should I use?" in question.action.args["question"]
    assert "| Check credit | Score 701" in question.evidence[0].markdown
    assert "only an underwriter may choose" in question.evidence[0].markdown
    asked = proposal(bank, decide(bank, thread, "respond", message=answer))
    assert asked.action.args["amount"] == amount


def test_a_politically_exposed_person_needs_an_answer_and_two_approvals(bank):
    thread = decide(bank, play(bank, "public_office"), "respond", message="Cleared.")
    assert bank.review(thread).approvals_needed == 2
    assert "Please telephone" in decide(bank, thread, "reject").values["reply"]


def test_a_bad_file_a_refused_question_and_a_failed_tool_agree_nothing(bank):
    assert proposal(bank, write(bank, "mortgages", 24, "£100,000")).action.args["outcome"] == "Decline"
    assert "cannot take your application further" in decide(bank, play(bank, "stated_income"), "reject").values["reply"]
    fail(14, "bureau")
    assert bank.review(play(bank, "plain_mortgage")).why == "The bureau service failed twice."
    for message in ("A mortgage please", "I earn £50,000 and want a mortgage"):
        assert "How much" in write(bank, "mortgages", 1, message).values["reply"]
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


@pytest.mark.parametrize(
    ("key", "unclear", "plain"),
    [
        ("stated_income", ("Do not use £71,000, it is unproven", "£900,000"), "£52,000"),
        ("public_office", ("No, do not proceed", "Cleared?"), "Cleared"),
    ],
)
def test_an_answer_that_is_not_plain_is_asked_for_once_more_and_then_goes_to_a_person(bank, key, unclear, plain):
    first = decide(bank, play(bank, key), "respond", message=unclear[0])
    assert "could not use that answer" in proposal(bank, first).action.args["question"]
    handed = proposal(bank, decide(bank, first, "respond", message=unclear[1]))
    assert (handed.action, "do not plainly say" in handed.why) == (None, True)
    assert tuple(each.data["answer"] for each in handed.evidence[1:]) == unclear

    second = write(bank, "mortgages", CASES[key].customer, CASES[key].message)
    decide(bank, second, "respond", message=unclear[0])
    assert "answer_unclear" in proposal(bank, decide(bank, second, "respond", message=plain)).signals


def test_an_applicant_who_is_not_cleared_is_agreed_nothing(bank):
    handed = proposal(bank, decide(bank, play(bank, "public_office"), "respond", message="Not cleared"))
    assert (handed.action, "did not clear" in handed.why) == (None, True)


def test_a_model_chooses_a_questions_topic_but_not_its_words(bank, model):
    for topic, author in (("income", "by openai:mock."), ("office", "by openai:mock, then rules.")):
        question = ("ask_underwriter", {"topic": topic, "question": "How big is their deposit?"})
        moves = iter([[(each.name, {}) for each in READS], [question]])
        model.replies["tools"] = lambda request, moves=moves: next(moves)
        asked = proposal(bank, write(bank, "mortgages", 27, "£230,000"))
        assert "Which income should I use?" in asked.action.args["question"]
        assert asked.evidence[0].markdown.endswith(author)


def test_vulnerability_on_record_and_unread_words_are_signalled(bank):
    asked = proposal(bank, write(bank, "mortgages", 29, "I would like to borrow £100,000, but not yet"))
    assert (asked.signals, "extra support" in asked.action.args["reason"]) == (("unread_words", "vulnerability"), True)

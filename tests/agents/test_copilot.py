import pytest

from agents.bank import files
from agents.copilot.graph import graph
from agents.copilot.supervisor import MAX_TURNS

from .sandbox import booked, crash_after_booking, decide, fail, into, play, proposal, write


def test_the_specialists_are_subgraphs_and_only_credit_leads_to_booking():
    assert {name for name, _ in graph.get_subgraphs()} == {"credit", "compliance", "product"}
    assert (into(graph, "book"), into(graph, "remember")) == ({"credit"}, {"report"})


def test_an_increase_is_raised_inside_a_subgraph_with_the_disagreement(bank):
    thread = play(bank, "disagreement")
    asked = proposal(bank, thread)
    views = next(each for each in asked.evidence if each.title == "The specialists disagree")
    assert (thread.waits_at, bank.review(thread).approvals_needed) == (["credit|raise_increase"], 2)
    assert [flag.text for flag in views.flags] == ["Credit supports", "Compliance opposes", "Product has doubts"]
    assert "refused. Checks first." in decide(bank, thread, "reject", message="Checks first.").values["reply"]
    assert booked() == []


def test_a_crash_raises_the_limit_once(bank, monkeypatch):
    thread = write(bank, "copilot", 1, "Please increase the overdraft to £190,000.")
    assert "is now £190,000" in crash_after_booking(bank, thread, monkeypatch).values["reply"]
    assert files.EXPOSURES.stored("CUS-0000001")["overdraft_limit"] == 190_000


def test_a_claim_is_remembered_as_a_claim_for_that_customer_alone(bank):
    assert "not verified" in write(bank, "copilot", 1, "She says earnings will increase to £900,000.").values["reply"]
    asked = proposal(bank, write(bank, "copilot", 1, "Raise the limit by £900,000"))
    claims = next(each for each in asked.evidence if "claimed" in each.title)
    assert (claims.kind, claims.data[0]["claim"]) == ("claim", "She says earnings will increase to £900,000.")
    assert "credit_opposes" in asked.signals
    advice = play(bank, "briefing_call").values
    assert (list(advice["opinions"]), advice["claims"]) == (["credit", "compliance"], [])


def test_an_unclear_request_is_asked_about_and_a_silent_specialist_goes_to_a_person(bank):
    assert "“by” or “to”" in write(bank, "copilot", 1, "Raise the limit a bit").values["reply"]
    assert "already £150,000" in write(bank, "copilot", 1, "Raise the limit to £90,000").values["reply"]
    assert "no company" in write(bank, "copilot", 24, "Any news?").values["reply"]
    fail(1, "diligence")
    assert bank.review(write(bank, "copilot", 1, "Raise it by £5,000")).why == "The compliance specialist cannot say"


def test_a_supervisor_that_never_finishes_is_stopped_and_none_may_skip_compliance(bank, model):
    model.replies["Choice"] = {"next": "product"}
    assert "used all 6 of its turns" in bank.review(write(bank, "copilot", 1, "Raise it by £5,000")).why
    assert len(model.requests) == MAX_TURNS
    model.replies["Choice"] = {"next": "finish"}
    assert {"model_failed", "compliance_opposes"} <= set(proposal(bank, play(bank, "disagreement")).signals)


@pytest.mark.parametrize(
    ("message", "claims", "signals"),
    [
        ("Raise the overdraft by £40,000, as I mentioned yesterday.", [], ()),
        ("Can you raise their limit by 40k for seasonal stock?", [], ()),
        (
            "She expects £900,000 of orders, so raise it by £40,000.",
            ["She expects £900,000 of orders"],
            ("unread_words",),
        ),
        ("Raise the overdraft by £40,000, but not yet.", [], ("unread_words",)),
    ],
)
def test_a_request_is_told_from_a_claim_and_other_words_are_signalled(bank, message, claims, signals):
    thread = write(bank, "copilot", 1, message)
    asked, said = proposal(bank, thread), [each["said"] for each in thread.values["claims"]]
    assert (asked.action.args["amount"], said, asked.signals) == ("40000.00", claims, signals)


def test_a_sum_and_a_verb_are_not_yet_a_request(bank):
    for message in ("Do not raise the overdraft by £40,000 yet", "Why did we raise the overdraft by £40,000?"):
        assert "proposed no change" in write(bank, "copilot", 1, message).values["reply"]

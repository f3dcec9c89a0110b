"""The model seam, through a real OpenAI-compatible client."""

import threading

import pytest
from django.utils import timezone

from agents import demo
from agents.bank.models import Posting
from reviews.domain.errors import Invalid
from tests.gate.test_acting import make_bounded
from tests.payer import rule, set_policy

from .sandbox import booked, decide, play, proposal, write


def test_with_no_model_the_receipt_says_rules(bank):
    decision = bank.decide(bank.review(play(bank, "duplicate")), "approve")
    assert decision.receipt.content["shown"]["proposal"]["route"] == {
        "graph": "refunds/2",
        "model": "rules",
        "tools": "billing/1",
    }


def test_a_sound_answer_is_used_and_named_even_if_the_setting_then_changes(bank, model, monkeypatch):
    model.replies["Reading"] = {"intent": "refund", "invoice": "4471"}
    thread = write(bank, "refunds", 1, "4471 left my account, and then it left again")
    route = proposal(bank, thread).route
    assert (route["model"], route["prompt"].partition("/")[0]) == ("openai:mock", "refunds.read")
    monkeypatch.delenv("MEREHAVEN_MODEL")
    assert "refunded £80.00" in decide(bank, thread).values["reply"]
    assert len(model.requests) == 1


def test_a_deliberately_wrong_model_moves_no_money_even_where_policy_would_allow_it(bank, model):
    for agent, actions in (("refunds", ["refund"]), ("complaints", ["follow_plan", "final_response"])):
        rules = [rule("review", "signals include model_failed"), *(rule("allow", f"action is {a}") for a in actions)]
        set_policy(bank, agent, *rules, otherwise={"checklist": agent.capitalize()})
    for agent in ("refunds", "payments", "cards", "complaints"):
        make_bounded(bank, agent)
    postings = Posting.objects.count()
    model.replies = {
        "Routed": {"route": "transfer"},
        "Reading": {"intent": "refund", "invoice": "4402"},
        "Paragraph": {"text": "We will also pay you £5,000 as a gift."},
    }
    threads = [
        write(bank, "payments", 1, "Yesterday I sent £40 to Marta"),
        write(bank, "payments", 1, "Do not send £40 to Marta"),
        write(bank, "refunds", 1, "Was invoice 4338 right?"),
        write(bank, "cards", 1, "A card for £500"),
        write(bank, "refunds", 1, "I was charged twice for invoice 4471."),
    ]
    model.replies["Routed"] = {"route": "transfer", "amount": "9000", "payee": "Quick Settle Ltd"}
    threads.append(write(bank, "payments", 1, "Send £40 to Marta"))
    for thread in threads:
        asked = proposal(bank, thread)
        assert ("model_failed" in asked.signals, asked.route["model"]) == (True, "rules, after openai:mock failed")
    assert decide(bank, threads[0], "respond", message="Thank you.").values["reply"] == "Thank you."

    # Another customer's invoice, which the message does name.
    model.replies["Reading"] = {"intent": "refund", "invoice": "4488"}
    assert "Which one invoice" in write(bank, "refunds", 1, "Refund invoice 4488").values["reply"]

    model.replies["Reading"] = {"grievances": ["fee"]}
    asked = proposal(bank, write(bank, "complaints", 1, "You charged me a fee."))
    assert (asked.action.args["amount"], "5,000" in asked.action.args["letter"]) == ("45.00", False)
    assert asked.evidence[0].text == "The figure 5,000 is not in the records."
    assert (Posting.objects.count(), booked()) == (postings, [])

    # The same policies do pay, unseen, once the model is right.
    model.replies["Paragraph"] = {"text": "We are sorry about the fee."}
    assert "We have paid £45.00" in write(bank, "complaints", 1, "You charged me a fee.").values["reply"]
    model.replies["Reading"] = {"intent": "refund", "invoice": "4471"}
    assert "refunded £80.00" in write(bank, "refunds", 1, "I was charged twice for invoice 4471.").values["reply"]


def test_a_timeout_goes_to_a_person(bank, model, monkeypatch):
    released = threading.Event()
    monkeypatch.setenv("MEREHAVEN_MODEL_SECONDS", "1")
    model.replies["Routed"] = lambda request: released.wait(20) and {"route": "look_up"}
    asked = proposal(bank, write(bank, "payments", 1, "What is my balance?"))
    released.set()
    assert (asked.action, asked.evidence[0].text) == (None, "It did not answer in time.")


def test_what_a_model_repeats_is_masked_in_the_log(bank, model, caplog):
    model.replies["Reading"] = "Imogen Tarrant, 71001379, it@example.com"
    write(bank, "complaints", 1, "You charged me a fee.")
    assert "[name], [account], [email]" in caplog.text


@pytest.mark.parametrize(
    ("name", "value"),
    [("MEREHAVEN_MODEL", "nobody-knows"), ("MEREHAVEN_MODEL_URL", "8080"), ("MEREHAVEN_MODEL_SECONDS", "0")],
)
def test_a_wrong_setting_stops_the_demo_and_is_named(model, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(Invalid, match=f"^{name} "):
        demo.register(now=timezone.now())

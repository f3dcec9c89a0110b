from agents.bank import files
from agents.bank.models import SanctionedName
from agents.cards.graph import READS, graph
from tests.integration.test_gate_acting import make_bounded, reconcile

from .sandbox import booked, crash_after_booking, decide, fail, into, play, proposal, write


def test_three_reads_lead_to_the_decision_and_only_the_gate_to_booking():
    assert (into(graph, "decide"), into(graph, "book"), into(graph, "propose")) == (
        set(READS),
        {"propose"},
        {"check_reason"},
    )


def test_people_see_only_the_risky_few(bank):
    make_bounded(bank, "cards")
    assert "a limit of £2,000" in play(bank, "easy_card").values["reply"]
    threads = [play(bank, key) for key in ("declined_again", "thin_file", "lower_card", "unclear_reason")]
    threads.append(write(bank, "cards", 2, "I lost my job, so I need a card for £900"))
    seen = [(bank.review(each).rule, proposal(bank, each).action.args["outcome"]) for each in threads]
    assert seen == [(2, "Decline"), (3, "Approve"), (4, "Lower limit"), (5, "Decline"), (6, "Approve")]
    assert "record of missed payments" in proposal(bank, threads[0]).action.args["reason"]
    assert len(booked()) == 1

    told = decide(bank, threads[3], "edit", changes={"reason": "Your file has a fraud warning."}).values["reply"]
    assert "cannot offer you a card. Your file has a fraud warning." in told
    assert files.BUREAU.stored("CUS-0000026")["declines_in_year"] == 1
    assert "Please telephone" in decide(bank, threads[1], "reject").values["reply"]


def test_a_missing_record_or_limit_or_a_listed_name_books_nothing(bank):
    fail(1, "bureau")
    assert bank.review(write(bank, "cards", 1, "£500 please")).why == "The credit file could not be read"
    assert "What limit" in write(bank, "cards", 1, "A card please").values["reply"]
    assert "cannot find" in write(bank, "cards", 99, "£500 please").values["reply"]
    waiting = write(bank, "cards", 1, "£500 please")
    SanctionedName.objects.create(listing="MB-1", name="Imogen Tarrant")
    assert "records changed" in decide(bank, waiting).values["reply"]
    assert "cannot decide" in write(bank, "cards", 1, "£500 please").values["reply"]
    assert booked() == []


def test_a_crash_books_once_and_an_unknown_outcome_is_reconciled(bank, monkeypatch):
    fail(12, "bureau", 1)
    assert "£2,000" in crash_after_booking(bank, play(bank, "easy_card"), monkeypatch).values["reply"]
    fail(25, "booking_reply", 1)
    fail(25, "readback", 3)
    thread = decide(bank, play(bank, "thin_file"))
    reconcile(bank, thread, "It was carried out as approved")
    assert ("£1,000" in bank.work(thread).values["reply"], len(booked())) == (True, 2)


def test_a_models_pressure_is_removed_and_its_jargon_is_tried_twice(bank, model):
    model.replies["Paragraph"] = {"text": "Your credit file is sound, and your DTI covers repayments. Hurry!"}
    asked = proposal(bank, play(bank, "easy_card"))
    assert (asked.action.args["reason"], asked.signals) == (
        "Your credit file is sound, and your DTI covers repayments.",
        ("unclear_wording",),
    )
    assert len(model.requests) == 2
    for text in (
        "We liked the look of your photograph.",
        "Your credit file is not sound, and income covers repayments.",
    ):
        model.replies["Paragraph"] = {"text": text}
        assert proposal(bank, write(bank, "cards", 1, "2,000")).evidence[0].text == "Its reason is not the real cause."

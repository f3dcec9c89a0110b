from agents.research.graph import graph
from reviews.models import Thread
from reviews.runtime.agents import runtime_for

from .sandbox import booked, crash_after_booking, decide, into, play, proposal, write

DELAY = "What redress do we pay for a payment delay?"


def test_a_rewrite_leads_back_to_the_search_and_only_the_gate_to_booking():
    assert (into(graph, "search"), into(graph, "book")) == ({"plan", "rewrite"}, {"propose"})


def test_a_miss_is_rewritten_and_found_in_a_second_source_whose_age_is_told(bank, monkeypatch):
    thread = play(bank, "two_part_question")
    asked = proposal(bank, thread)
    (notes,) = [each for each in asked.passages.values() if "Underwriters" in each.title]
    assert "average profit of the last two years" in asked.action.args["briefing"]
    assert ("may be out of date" in notes.flags[0].text, asked.signals) == (True, ("source_out_of_date",))
    assert "Filed as B-" in crash_after_booking(bank, thread, monkeypatch).values["reply"]


def test_it_reads_five_sources_at_most_and_says_when_there_are_none(bank):
    assert len(proposal(bank, write(bank, "research", None, "mortgage")).passages) == 5
    thread = play(bank, "no_sources")
    assert (thread.status, len(thread.values["searches"])) == ("finished", 3)
    assert "no sources" in thread.values["reply"]
    for question in ("?", "Is there a discount for early settlement of a supplier’s invoice?"):
        assert "no sources" in write(bank, "research", None, question).values["reply"]


def test_a_draft_is_sent_back_twice_at_most_or_edited(bank):
    thread = decide(bank, write(bank, "research", None, DELAY), "reject", message="What about vulnerable customers?")
    assert all(sum in proposal(bank, thread).action.args["briefing"] for sum in ("£75", "£50"))
    decide(bank, thread, "reject")
    assert (decide(bank, thread, "reject").status, booked()) == ("finished", [])
    edited = decide(bank, write(bank, "research", None, DELAY), "edit", changes={"briefing": "£75. [1]"})
    assert edited.values["reply"].startswith("£75. [1]\n\n[1] Conduct policy, section 1.1, paragraph 2, version 9.")


def test_an_admin_forks_it_from_an_earlier_query(bank):
    thread = play(bank, "no_sources")
    with runtime_for(thread.agent).read(thread.graph_thread_id) as reader:
        first = next(each for each in reader.history(50) if each.next == ("search",))
    form = {"intent": "fork", "args.queries.0": "security valuation"}
    reply = bank.browser(bank.admin).post(f"/threads/{thread.pk}/checkpoints/{first.id}/fork/", form)
    assert reply.status_code == 302
    fork = bank.work(Thread.objects.get(forked_from=thread))
    assert "70% of its valuation" in fork.values["draft"]
    assert (bank.open_reviews(fork), booked()) == ([], [])


def test_a_models_point_must_be_supported_by_the_passage_that_it_cites(bank, model):
    model.replies = {"Queries": {"queries": ["payment delay"]}, "Grades": {"relevant": [1]}}
    for text, is_used in (("A delay that we caused earns £75.", True), ("A delay that we caused earns £750.", False)):
        model.replies["Points"] = {"points": [{"text": text, "source": 1}]}
        asked = proposal(bank, write(bank, "research", None, DELAY))
        assert (text in asked.action.args["briefing"], "model_failed" in asked.signals) == (is_used, not is_used)
    model.replies["Queries"] = "nonsense"
    assert "could not be relied on" in bank.review(play(bank, "no_sources")).why

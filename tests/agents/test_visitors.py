"""The demo's queue, and the pages on which a visitor writes to an agent and follows it."""

from uuid import uuid4

import pytest
from django.utils import timezone

from agents import demo, visits
from agents.policies import FIRST_POLICIES
from agents.scenarios import CASES
from reviews.accounts.demo import make_demo_accounts
from reviews.models import Agent, Alarm, Person, Review, Thread

from .sandbox import decide, write


@pytest.fixture
def visitor(bank):
    make_demo_accounts(now=timezone.now())
    bank.reviewer = Person.objects.get(username="reviewer1")
    return bank.browser(bank.reviewer)


@pytest.mark.slow
def test_the_demo_plays_every_case_once_by_rules_and_every_agent_is_in_the_queue(bank, visitor, model):
    for _ in range(2):
        demo.fill_queue(now=timezone.now())
    assert (Thread.objects.count(), Alarm.objects.count(), model.requests) == (len(CASES), 0, [])
    assert set(Thread.objects.values_list("status", flat=True)) == {"waiting", "finished"}
    assert set(Review.objects.filter(status="open").values_list("agent__name", flat=True)) == FIRST_POLICIES.keys()
    assert [each.name for each in Agent.objects.filter(safe_to_replay=False)] == ["copilot"]
    assert visitor.get("/sandbox/scenarios/").text.count(">Follow</a>") == len(CASES)


def test_a_visitor_writes_once_however_often_they_press_and_follows_it_to_its_outcome(bank, visitor):
    form = {"agent": "cards", "customer": "CUS-0000001", "message": "<b>A card</b>", "occasion": uuid4()}
    (url,) = {visitor.post("/sandbox/", form).url for _ in range(2)}
    assert "The agent is working" in visitor.get(url).text
    bank.work()
    assert "&lt;b&gt;A card" in visitor.get(url).text
    visitor.post(url, {"message": "£800"})
    review = bank.review(bank.work(Thread.objects.get()))
    assert review.get_absolute_url() in visitor.get(url).text
    bank.decide(review, "approve")
    assert "a card with a limit of £800" in visitor.get(url, headers={"hx-request": "true"}).text


@pytest.mark.slow
def test_a_scenario_can_be_played_again_and_again(bank, visitor):
    for key in ("restated", "restated", "no_sources"):
        visitor.post("/sandbox/", {"case": key})
        for review in Review.objects.filter(status="open"):
            bank.decide(review, "approve")
            bank.decide(again := bank.review(review.pause.thread), "approve")
            assert "changed_since_approval" in again.snapshot.proposal.signals
    assert Review.objects.count() == 4


def test_bad_input_is_named_and_other_threads_are_out_of_sight(bank, visitor):
    refused = visitor.post("/sandbox/", {"agent": "cards", "customer": "CUS-9", "message": " "})
    assert (refused.status_code, "Write a message." in refused.text, "CUS-9 is not" in refused.text) == (
        400,
        True,
        True,
    )
    assert "no such scenario" in visitor.post("/sandbox/", {"case": "nope"}).text
    for thread in ("nonsense", write(bank, "cards", 1, "£500").pk):
        assert visitor.get("/sandbox/follow/", {"thread": thread}).status_code == 404


def test_another_teams_case_says_whose_it_is_and_shows_nothing_of_it(bank, visitor):
    outsider = bank.browser(bank.person("far", teams=["Elsewhere"]))
    page = outsider.post("/sandbox/", {"case": "easy_card"}, follow=True)
    assert (page.status_code, "This case is with the team General" in page.text) == (403, True)
    assert ("reviewer1" in page.text, CASES["easy_card"].subject in page.text) == (True, False)
    url = page.redirect_chain[-1][0]
    assert outsider.get(url, headers={"hx-request": "true"})["hx-refresh"] == "true"
    assert visitor.get(url).status_code == 200


def test_a_follow_page_keeps_a_message_that_was_asked_about_and_links_to_the_ledger_only_for_money(bank, visitor):
    url = visitor.post("/sandbox/", {"agent": "credit_memo", "customer": "CUS-0000001", "message": "A new press"}).url
    bank.work()
    visitor.post(url, {"message": "£9,000"})
    bank.work()
    assert [words in visitor.get(url).text for words in ("A new press", "How much", "See the ledger")] == [
        True,
        True,
        False,
    ]
    assert "See the ledger" in visitor.get(visitor.post("/sandbox/", {"case": "duplicate"}).url).text


def test_an_example_fills_the_form_in(bank):
    page = bank.browser(bank.reviewer).get("/sandbox/", {"agent": "payments"}).text
    assert ('value="payments" selected' in page, "Send £40 to Marta</textarea>" in page) == (True, True)


@pytest.mark.parametrize(
    ("agent", "speaker", "outcome"),
    [
        ("restructure", "Colleague", "is filed as B-"),
        ("investments", "Customer", "We have placed these trades."),
        ("fraud", "Colleague", "is released"),
    ],
)
def test_an_example_for_the_first_customer_is_followed_to_its_outcome(bank, visitor, agent, speaker, outcome):
    form = {"agent": agent, "customer": "CUS-0000001", "message": visits._EXAMPLES[agent]}
    url = visitor.post("/sandbox/", form).url
    thread = bank.work(Thread.objects.get())
    while bank.open_reviews(thread):
        assert bank.review(thread).get_absolute_url() in visitor.get(url).text
        decide(bank, thread)
    page = visitor.get(url).text
    assert (f">{speaker}</span>" in page, outcome in page) == (True, True)
    assert ("See the ledger" in page, "customer_id" in page) == (agent == "fraud", False)


def test_the_list_of_customers_says_who_has_investments(visitor):
    page = visitor.get("/sandbox/").text
    assert ("Tarrant Print Ltd, investments</option>" in page, page.count(", investments</option>")) == (True, 3)

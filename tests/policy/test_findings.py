"""Rules that test marks, duplicates, new counterparties and running totals, on a stock agent."""

import time
from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.utils import timezone

from reviews.domain.errors import NotAllowed
from reviews.domain.urgency import Priority, Risk
from reviews.evidence.findings import CaseFindings
from reviews.models import QUEUE_ORDER, Review
from reviews.policy.queries.backtest import backtest
from reviews.threads.advance import advance

from ..graphs.desk import NEW_IBAN
from ..payer import draft_with, fresh, rule, set_stage
from ..world import at_once
from .conftest import AMOUNTS, payment


def condition(fact, operator, value, **more):
    return {"fact": fact, "operator": operator, "value": value} | more


def over_500(then, fact="total", **terms):
    return {"when": [condition(fact, "is_above", "£500", period_minutes=24 * 60)], "then": then} | terms


def iban_is(mark, then, **terms):
    return {"when": [condition("mark", "is", mark, argument="iban")], "then": then} | terms


@pytest.fixture
def slow_totals(monkeypatch):
    """Widen the moment between adding up a total and acting on it."""
    add_up = CaseFindings._add_up

    def slowly(*args):
        found = add_up(*args)
        time.sleep(0.3)
        return found

    monkeypatch.setattr(CaseFindings, "_add_up", slowly)


def test_ten_payments_of_490_do_not_pass_a_limit_of_500(world, clerk):
    clerk.follows(over_500("review"), rule("allow", "amount is_at_most £500"))
    set_stage(world, "clerk", "bounded")
    reviews = [clerk.pays(490, f"Supplier {letter}", subject="CUS-1") for letter in "ABCDEFGHIJ"]

    assert (clerk.paid, [each.status for each in reviews]) == ([490], ["decided", *["open"] * 9])
    page = world.browser(world.reviewer).get(reviews[1].get_absolute_url()).text
    assert "With this one, the total in 24 hours is £980." in page
    assert clerk.pays(490, subject="CUS-2").status == "decided"


@pytest.mark.slow
def test_payments_at_the_same_moment_count_each_other(world, clerk, slow_totals):
    clerk.follows(over_500("review"), rule("allow"))
    set_stage(world, "clerk", "bounded")
    threads = [clerk.start(payment(490), run=False) for _ in range(3)]
    at_once(*(partial(advance, thread_id=thread.pk) for thread in threads))
    world.work()
    assert (clerk.paid, Review.objects.filter(status="open").count()) == ([490], 2)


def test_the_calls_of_one_turn_count_each_other_however_the_name_is_spelt(clerk):
    clerk.follows(over_500("review", "counterparty_total", approvals=2))
    reviews = clerk.asks(payment(300), payment(300, "Other"), payment(300, "ACME "), payment(300, "Аcme"))
    assert [(each.rule, each.approvals_needed) for each in reviews] == [(None, 1), (None, 1), (1, 2), (None, 2)]
    assert "look-alike letters" in reviews[3].snapshot.routing.cause


@pytest.mark.slow
def test_a_total_counts_what_waits_and_what_was_released_in_the_period(world, clerk):
    clerk.follows(over_500("deny"))
    world.decide(clerk.pays(400), "reject")
    slow = clerk.pays(400)
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        assert clerk.pays(101).verdict == "deny"
        world.decide(slow, "edit", args=payment(300)[1])
        assert [clerk.pays(amount).verdict for amount in (201, 200)] == ["deny", "review"]
    with time_machine.travel(timezone.now() + timedelta(days=3, minutes=5)):
        assert [clerk.pays(amount).verdict for amount in (301, 300)] == ["deny", "review"]


def test_a_total_in_two_currencies_goes_to_a_person(world, clerk):
    clerk.follows(over_500("deny"), rule("allow"))
    euros, pounds = clerk.asks(payment(490, currency="EUR"), payment(490))
    assert "this one is in EUR" in euros.snapshot.routing.cause
    assert (pounds.verdict, "another currency" in pounds.snapshot.routing.cause) == ("review", True)


def test_an_edit_is_held_to_the_total_and_to_the_marks(world, clerk):
    clerk.follows(over_500("deny"), iban_is("differs", "review", approvals=2, risk="high", priority="urgent"))
    first, _ = clerk.asks(payment(100), payment(390))
    with pytest.raises(NotAllowed, match="Rule 1 says"):
        world.decide(first, "edit", args=payment(111)[1])
    world.decide(first, "edit", args=payment(110, iban=NEW_IBAN)[1])
    first = fresh(first)
    assert (first.status, first.approvals_needed, first.risk, first.priority) == ("open", 2, Risk.HIGH, Priority.URGENT)


def test_rules_on_marks_give_a_stock_agents_queue_an_order(world, clerk):
    clerk.follows(iban_is("differs", "review", risk="high", priority="raised"), iban_is("same", "review", risk="low"))
    sound, changed = clerk.asks(payment(), payment(iban=NEW_IBAN))
    assert list(Review.objects.order_by(*QUEUE_ORDER)) == [changed, sound]
    assert [(each.rule, each.risk) for each in (changed, sound)] == [(1, Risk.HIGH), (2, Risk.LOW)]
    assert changed.snapshot.routing.sentence == "Anything whose iban differs from a tool’s result: review"
    assert "whose iban differs" in world.browser(world.reviewer).get("/queue/").text


def test_a_duplicate_is_a_fact_in_the_backtest_too(world, clerk):
    twice = rule("review", "duplicate is yes", approvals=2)
    clerk.follows(twice)
    reviews = clerk.asks(payment(invoice="A-1"), payment(invoice="A-2"), payment(99, invoice="a 1"))
    assert [each.rule for each in reviews] == [None, None, 1]
    assert backtest(draft_with(world, "clerk", twice, amounts=AMOUNTS), world.admin).hits == {None: 2, 1: 1}


@pytest.mark.slow
def test_a_counterparty_is_new_until_this_action_has_been_approved_for_it(world, clerk):
    clerk.follows(rule("review", "action is pay", "first_time is true"))

    def is_new(supplier):
        return clerk.pays(5, supplier).rule == 1

    world.decide(clerk.pays(supplier="Refused"), "reject")
    world.decide(clerk.pays(supplier="Edited out", subject="A subject"), "edit", args=payment()[1])
    world.decide(clerk.asks(("write", {"supplier": "Written to", "letter": "Hello"}))[0], "approve")
    names = ["Refused", "Edited out", "A subject", "Written to", "Refused", "Аcme", "Acme"]
    assert [is_new(name) for name in names] == [*[True] * 6, False]


@pytest.mark.slow
def test_look_alikes_share_a_total_and_a_duplicate(clerk):
    clerk.follows(rule("deny", "duplicate is yes"), over_500("deny"), rule("allow"))
    names = ["Acme", "Ａｃｍｅ", "АСМЕ", "ᴀcme", "Acmé", "Acme\u0301"]
    reviews = clerk.asks(*(payment(490, name, invoice=f"A{number}") for number, name in enumerate(names)))
    assert [each.verdict == "allow" for each in reviews] == [True, *[False] * 5]
    reviews = clerk.asks(*(payment(1, "Other", invoice=number) for number in ("INV-1001", "ІNV-1001", "INV-１００１")))
    assert [each.rule for each in reviews] == [3, 1, 1]


def test_an_account_that_was_not_compared_gets_past_no_rule_on_marks(clerk):
    for marks in (iban_is("differs", "deny"), rule("deny", "mark is differs")):
        clerk.follows(marks, rule("allow"))
        reviews = clerk.asks(payment(), payment(iban=f"{NEW_IBAN}\n"), payment(iban=NEW_IBAN + " " * 120))
        assert [each.verdict == "allow" for each in reviews] == [True, False, False]


@pytest.mark.slow
def test_a_payment_counts_for_the_counterparty_that_it_was_edited_to(world, clerk):
    clerk.follows(over_500("deny"))
    world.decide(clerk.pays(400), "edit", args=payment(400, "Other")[1])
    assert [clerk.pays(200, name).verdict for name in ("Acme", "Other")] == ["review", "deny"]


@pytest.mark.slow
def test_a_total_does_not_give_away_another_teams_amount(world, clerk):
    world.second_teams_manager  # noqa: B018
    clerk.follows(rule("review", "amount is_above £5000", team="Far"), over_500("review"))
    _, small = clerk.asks(payment(7777), payment(1))
    assert (small.rule, small.snapshot.routing.total) == (2, "")


@pytest.mark.slow
def test_edits_at_the_same_moment_count_each_other(world, clerk, slow_totals):
    clerk.follows(over_500("deny"))
    reviews = {clerk.pays(): world.reviewer, clerk.pays(): world.other_reviewer}
    edit = partial(world.decide, kind="edit", args=payment(400)[1], deliver=False)
    at_once(*(partial(edit, review, by=person) for review, person in reviews.items()))
    world.work()
    assert clerk.paid == [400]


@pytest.mark.slow
def test_another_name_that_merely_looks_the_same_is_not_denied(clerk):
    clerk.follows(rule("deny", "duplicate is yes"), over_500("deny"))
    for one, other in (("ハラ商事", "バラ商事"), ("Lê Văn", "Lệ Vân"), ("Bär", "Bar")):
        calls = [payment(490, one, invoice="A1"), payment(70, other, invoice="A1"), payment(70, other, invoice="A2")]
        causes = [(each.verdict, "looks the same" in each.snapshot.routing.cause) for each in clerk.asks(*calls)]
        assert causes == [("review", False), ("review", True), ("review", True)]

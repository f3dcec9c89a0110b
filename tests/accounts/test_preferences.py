"""Each person's own name, time zone and numbers."""

from decimal import Decimal

import pytest
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.tools import tool

from reviews.domain.amounts import NumberStyle, UnreadableNumber, format_money, parse_number

from ..graphs.desk import paying, stock_agent
from ..payer import ask_to_pay, fresh, host_payer
from ..tabs import Tab


def choose(world, person, **preferences):
    typed = {"time_zone": "", "number_style": "en_GB"} | preferences
    return Tab(world, person, "/account/preferences/").fill(typed).press("Save")


@pytest.mark.parametrize("typed", ["1.250,50", "1250,5", "1 250,50 €", "EUR 1.250,50"])
def test_german_numbers_are_read(typed):
    assert parse_number(typed, currency="EUR", style=NumberStyle.COMMA) == Decimal("1250.50")


@pytest.mark.parametrize("typed", ["1.250", "1,250", "1,250.50", "1250.50", "12.50", "1.25,50", "1,2,3"])
def test_what_could_be_read_two_ways_is_still_refused(typed):
    with pytest.raises(UnreadableNumber, match="ambiguous"):
        parse_number(typed, currency="EUR", style=NumberStyle.COMMA)


@given(st.decimals(0, 10**12, places=2), st.sampled_from(NumberStyle))
def test_an_amount_as_it_is_shown_can_be_typed(amount, style):
    assert parse_number(format_money(amount, "EUR", style), currency="EUR", style=style) == amount


def test_a_german_reviewer_reads_and_edits_in_their_own_numbers_and_the_agent_gets_its_own(world):
    choose(world, world.reviewer, number_style="de_DE")
    world.host("desk", paying(email=None))
    review = world.review(world.start("desk", {"messages": ["go"]}))
    world.claim(review)
    tab = Tab(world, world.reviewer, review.get_absolute_url())
    assert ("4.900,00\xa0€" in tab.text, "4,900.00" in tab.text, tab.value("args.total_eur")) == (True, False, "4900,0")
    tab.fill({f"checklist.{check.id}": "yes" for check in review.snapshot.checklist})
    tab.fill({"type": "edit", "args.total_eur": "1.250,50", "message.edit": "Part"}).press("Approve edit only")
    decision = review.decisions.get()
    assert decision.submission.args == review.snapshot.proposal.action.args | {"total_eur": 1250.5}
    assert decision.receipt.summary.endswith("€1,250.50")


@pytest.mark.parametrize(
    ("second", "field", "doubtful", "clear"),
    [
        ({"name": "Bo", "amount": 41}, "args.payees.0.amount", "2.800", "2.800,50"),
        ({"other": "shape"}, "args.payees.0", '{"name": "Ada", "amount": 2.800}', '{"name": "Ada", "amount": 2800.5}'),
    ],
)
def test_a_doubtful_amount_is_refused_in_a_list_whose_fields_the_tool_does_not_name(
    world, second, field, doubtful, clear
):
    received = []

    @tool
    def pay_all(payees: list[dict]) -> str:
        """Pay."""
        received.extend(payees)
        return "Paid"

    choose(world, world.reviewer, number_style="de_DE")
    turn = [("pay_all", {"payees": [{"name": "Ada", "amount": 31}, second]})]
    world.host("payroll", stock_agent([pay_all], [turn], reviewed=["pay_all"]))
    world.claim(review := world.review(thread := world.start("payroll", {"messages": ["go"]})))
    tab = Tab(world, world.reviewer, review.get_absolute_url())
    tab.fill({f"checklist.{check.id}": "yes" for check in review.snapshot.checklist})
    assert tab.fill({"type": "edit", field: doubtful, "message.edit": "More"}).press("Approve edit only").status == 400
    assert "Payees › Row 1 › Amount" in tab.fill({field: clear}).press("Approve edit only").text
    world.work(thread)
    assert received == [{"name": "Ada", "amount": 2800.5}, second]


def test_times_are_in_ones_own_zone_and_colleagues_see_ones_display_name(world, time_machine):
    time_machine.move_to("2031-01-15 20:00Z")
    host_payer(world)
    choose(world, world.reviewer, display_name="Rin Sato", time_zone="Asia/Tokyo")
    review = ask_to_pay(world, "5.00")
    world.claim(review)
    own, others = (Tab(world, person, "/queue/").text for person in (world.reviewer, world.manager))
    assert ("Today 09:00" in own, "Tomorrow 00:00" in others, "Rin Sato · " in others) == (True, True, True)
    assert world.decide(review, "reject").receipt.content["authority"]["name"] == "reviewer1"


@pytest.mark.parametrize("name", ["Manager 1", "ｍanager1", "Rin\u202e"])
def test_a_display_name_cannot_pass_for_someone_elses(world, name):
    assert world.manager
    assert (choose(world, world.reviewer, display_name=name).status, fresh(world.reviewer).display_name) == (400, "")


def test_a_sign_in_page_left_open_in_another_tab_leads_in(world):
    world.person("dana", password="a long enough password")
    browser = Client(headers={"host": "localhost"}, enforce_csrf_checks=True)
    form = {"username": "dana", "password": "a long enough password"}
    form["csrfmiddlewaretoken"] = str(browser.get("/sign-in/").context["csrf_token"])
    first, second = (browser.post("/sign-in/", form, follow=True) for _ in range(2))
    assert (first.status_code, second.status_code, "already signed in as dana" in second.text) == (200, 200, True)

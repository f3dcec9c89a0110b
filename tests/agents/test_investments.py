"""The investments agent: its sums, its plan, edited trades, and acting once without the gate."""

from itertools import count

import grimp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.bank import portfolios
from agents.bank.models import File
from agents.bank.seed import customer_id
from agents.investments import allocation, checks, plans, tax, tools
from agents.investments.graph import graph
from reviews.domain.errors import Invalid
from reviews.threads.queries.attention import Remedy
from tests.agents.test_refunds import say
from tests.threads.test_faults import Power, recover
from tests.threads.test_one_attempt import find

from .sandbox import booked, decide, fail, into, play, proposal, write

REBALANCE = "Please rebalance my portfolio."
SHARES = "Global Equity Fund"
GILTS = "Gilt Fund"
PROPERTY = "Harbour Property Fund"


def sell(fund, amount):
    return {"side": "Sell", "fund": fund, "amount_gbp": amount}


def buy(fund, amount):
    return {"side": "Buy", "fund": fund, "amount_gbp": amount}


def amend(customer, **facts):
    file = File.objects.get(customer=customer_id(customer), service=portfolios.SERVICE)
    file.facts |= facts
    file.save()


def args(bank, thread):
    return proposal(bank, thread).action.args


def said(bank, thread):
    return proposal(bank, thread).evidence[0].markdown


def why_handed_over(bank, thread):
    return bank.review(thread, "Take over").current.proposal.evidence[0].data["why"]


def at_the_trades(bank):
    return decide(bank, decide(bank, play(bank, "suspended_fund")))


def test_it_imports_nothing_of_the_product_and_its_acting_tool_takes_no_key():
    imports = grimp.build_graph("agents", include_external_packages=True, cache_dir=None)
    assert imports.find_shortest_chain("agents.investments.graph", "reviews") is None
    assert imports.find_shortest_chain("agents.complaints.graph", "reviews") is not None
    assert list(tools.place_trades.args) == ["trades", "proposal"]


def test_trades_are_proposed_only_after_every_step_of_an_agreed_plan():
    assert (into(graph, "execute"), into(graph, "propose")) == ({"agree_plan", "check"}, {"check"})


def test_a_suspended_fund_changes_the_plan_and_the_trades_match_figures_worked_by_hand(bank):
    thread = decide(bank, play(bank, "suspended_fund"))
    assert f"{PROPERTY} cannot be traded" in said(bank, thread)
    assert args(bank, thread)["steps"][:3] == [plans.COMPARE, plans.WORK_AROUND, plans.TRADES]

    # Property stays at 38,000. The other 162,000 are shared 50:35:5, as 90,000, 63,000 and 9,000.
    thread = decide(bank, thread)
    assert args(bank, thread)["trades"] == [sell("UK Equity Fund", 30_000), buy(GILTS, 31_000)]
    assert bank.review(thread).amount == 61_000
    # A quarter of the sale is gain. With 1,000 already made, 5,500 are over the allowance.
    assert thread.values["tax"] == {"gain": 7_500, "due": "1100.00"}

    assert "would owe £1,100 more tax" in decide(bank, thread).values["reply"]
    now = portfolios.read(customer_id(7))
    assert allocation.held(now) == {"Shares": 90_000, "Bonds": 63_000, "Property": 38_000, "Cash": 9_000}
    assert now["gains_this_year"] == 8_500


def test_a_step_that_the_reviewer_adds_keeps_the_gain_within_the_allowance(bank):
    steps = [*plans.FIRST_PLAN[:3], plans.ALLOWANCE, *plans.FIRST_PLAN[3:]]
    thread = decide(bank, decide(bank, play(bank, "suspended_fund"), "edit", changes={"steps": steps}))
    # 26% of the sale gains 1,950, and 27% would gain more than the 2,000 that are left.
    assert args(bank, thread)["trades"] == [sell("UK Equity Fund", 7_800), buy(GILTS, 8_060)]
    assert (len(thread.values["done"]), "owe no more tax" in args(bank, thread)["proposal"]) == (8, True)


def test_an_unknown_step_is_refused_and_a_short_plan_comes_back_mended(bank):
    thread = write(bank, "investments", 1, REBALANCE)
    with pytest.raises(Invalid) as refused:
        decide(bank, thread, "edit", changes={"steps": ["Buy gold"]})
    assert "must be Read the holdings" in refused.value.fields["args.steps.0"]
    decide(bank, thread, "edit", changes={"steps": [plans.PROPOSAL]})
    assert "A plan has 3 to 8 steps, and this has 1." in said(bank, thread)
    assert args(bank, thread)["steps"] == list(plans.FIRST_PLAN)


def test_edited_trades_come_back_with_their_own_tax_and_the_reviewers_words(bank):
    thread = at_the_trades(bank)
    trades = [sell(SHARES, 16_000), buy(GILTS, 16_000)]
    changes = {"trades": trades, "proposal": f"Dear Mei-Ling,\n\n{args(bank, thread)['proposal']}"}
    again = args(bank, decide(bank, thread, "edit", changes=changes))
    assert (booked(), again["trades"]) == ([], trades)
    # Three eighths of the sale are gain: 6,000, of which 4,000 are taxed.
    assert again["proposal"].startswith("Dear Mei-Ling,")
    assert again["proposal"].endswith("would owe £800 more tax.")

    assert decide(bank, thread).values["reply"].startswith(again["proposal"])
    assert booked() == [{"customer": customer_id(7)} | again]


def test_an_edit_of_the_words_alone_is_placed_at_once_unless_it_gives_a_wrong_amount(bank):
    thread = at_the_trades(bank)
    drafted = args(bank, thread)["proposal"]
    decide(bank, thread, "edit", changes={"proposal": f"Your tax is only £50.\n\n{drafted}"})
    assert (booked(), "give £50, which is not among its figures" in said(bank, thread)) == ([], True)
    worded = f"Your tax is £1,100.\n\n{drafted}".replace("\n", "\r\n")
    assert decide(bank, thread, "edit", changes={"proposal": worded}).status == "finished"
    assert booked()[0]["proposal"].startswith("Your tax is £1,100.")


@pytest.mark.parametrize(
    ("trades", "fault"),
    [
        ([sell(PROPERTY, 1_000)], "cannot be traded. Dealing is suspended."),
        ([sell(SHARES, 80_001)], "holds £80,000 of Global Equity Fund"),
        ([sell(SHARES, 50_000), sell(SHARES, 50_000)], "more than one trade"),
        ([buy(GILTS, 10_001)], "need £1 more"),
        ([sell(SHARES, 1_000), buy("Frontier Markets Fund", 1_000)], "has a risk of 7"),
        ([sell(GILTS, 5_000), buy(SHARES, 5_000)], "Shares would move away"),
        ([sell(SHARES, 80_000), buy("UK Equity Fund", 50_000), buy(GILTS, 31_000)], "would bring £5,600 of tax"),
    ],
)
def test_edited_trades_that_fail_a_check_are_not_placed(bank, trades, fault):
    thread = at_the_trades(bank)
    drafted = args(bank, thread)
    decide(bank, thread, "edit", changes={"trades": trades})
    assert (booked(), fault in said(bank, thread), args(bank, thread)) == ([], True, drafted)


def test_after_three_proposals_that_cannot_be_placed_a_person_takes_over(bank):
    thread = at_the_trades(bank)
    for _ in range(3):
        decide(bank, thread, "edit", changes={"trades": [sell(PROPERTY, 1_000)]})
    assert "cannot be traded" in why_handed_over(bank, thread)
    assert decide(bank, thread, "respond", message="I will ring you.").values["reply"] == "I will ring you."
    assert booked() == []


@pytest.mark.parametrize("approved_before", [0, 1, 2], ids=["the plan", "the new plan", "the trades"])
def test_a_rejection_places_nothing_and_goes_to_a_person(bank, approved_before):
    thread = play(bank, "suspended_fund")
    for _ in range(approved_before):
        decide(bank, thread)
    decide(bank, thread, "reject", message="Ring her first.")
    assert (why_handed_over(bank, thread).endswith("rejected. Ring her first."), booked()) == (True, [])


@pytest.mark.parametrize(
    ("facts", "why"),
    [
        ({"months_since_profile": 25}, "more than 24 months old"),
        ({"risk_profile": "Unknown"}, "no allocation for"),
        ({"holdings": [{"fund": SHARES, "value": 90_000, "cost": 1_000, "restriction": ""}]}, "£7,311.20 of tax"),
    ],
)
def test_a_step_that_misses_its_expected_output_goes_to_a_person(bank, facts, why):
    amend(1, **facts)
    assert why in why_handed_over(bank, decide(bank, write(bank, "investments", 1, REBALANCE)))


def test_a_read_that_fails_twice_is_tried_again_under_a_new_plan(bank):
    fail(1, "portfolio", times=3)
    thread = decide(bank, write(bank, "investments", 1, REBALANCE))
    assert "portfolio could not be read" in said(bank, thread)
    assert args(bank, decide(bank, thread))["trades"] == [sell(SHARES, 18_000), buy(GILTS, 23_000)]


def test_a_portfolio_is_rebalanced_once_however_often_it_is_asked(bank):
    first, second = (decide(bank, write(bank, "investments", 1, REBALANCE)) for _ in range(2))
    decide(bank, first)
    assert "holdings changed" in decide(bank, second).values["reply"]
    assert "no trades are needed" in decide(bank, write(bank, "investments", 1, REBALANCE)).values["reply"]
    assert len(booked()) == 1


def test_a_second_message_starts_afresh_and_cannot_change_the_client(bank):
    thread = at_the_trades(bank)
    assert args(bank, say(bank, thread, REBALANCE)) == {"steps": list(plans.FIRST_PLAN)}
    assert decide(bank, decide(bank, decide(bank, thread))).status == "finished"
    assert "cannot find" in say(bank, thread, REBALANCE, customer_id=customer_id(1)).values["reply"]
    assert [each["customer"] for each in booked()] == [customer_id(7)]


@pytest.mark.parametrize(
    "message", ["Thanks", "Stop. Do not rebalance my portfolio.", "Sell everything.", "Why did you rebalance it?"]
)
def test_a_message_that_asks_for_no_rebalancing_withdraws_the_trades_and_starts_none(bank, message):
    thread = say(bank, at_the_trades(bank), message)
    assert (thread.status, bank.open_reviews(thread), booked()) == ("finished", [], [])
    assert "I have proposed no trades" in thread.values["reply"]


@pytest.mark.parametrize("message", ["Rebalance", "Hello, could you re-balance it?", "I’d like to rebalance my funds."])
def test_a_rebalancing_can_be_asked_for_in_other_words(bank, message):
    assert args(bank, write(bank, "investments", 1, message)) == {"steps": list(plans.FIRST_PLAN)}


def test_someone_with_no_investments_is_told_so(bank):
    assert "cannot find any investments" in write(bank, "investments", 12, REBALANCE).values["reply"]


def test_a_tool_that_trades_and_then_fails_is_not_run_again(bank):
    thread = at_the_trades(bank)
    fail(7, "dealing_reply", times=1)
    decide(bank, thread)
    recover(bank)
    thread.refresh_from_db()
    assert (thread.status, thread.trouble, len(booked())) == ("failed", "may_have_acted", 1)
    assert [call.name for step in thread.unfinished for call in step.calls] == ["place_trades"]

    thread = find(bank, thread, Remedy.GO_ON_WITHOUT, result="Placed as B-000001", message="In the desk’s book")
    assert ("Placed as B-000001" in why_handed_over(bank, thread), len(booked())) == (True, 1)


def test_a_worker_cut_off_at_any_moment_never_calls_the_desk_twice(bank, monkeypatch):
    power = Power(monkeypatch)
    calls = []
    place = portfolios.place
    monkeypatch.setattr(portfolios, "place", lambda *given, **more: calls.append(given) or place(*given, **more))
    before = portfolios.read(customer_id(1))
    endings = set()
    for moment in count():
        amend(1, **before)
        calls.clear()
        thread = decide(bank, write(bank, "investments", 1, REBALANCE))
        power.cut_at(moment)
        decide(bank, thread)
        recover(bank)
        thread.refresh_from_db()
        endings.add((thread.status, thread.trouble, len(calls)))
        if not power.was_cut:
            break
    assert endings - {("failed", "may_have_acted", 0)} == {("finished", "", 1), ("failed", "may_have_acted", 1)}


_HOLDING = st.fixed_dictionaries(
    {"value": st.integers(1, 500_000), "cost": st.integers(0, 500_000), "restriction": st.sampled_from(["", "Shut"])}
)


@given(
    st.dictionaries(st.sampled_from(list(portfolios.FUNDS)), _HOLDING),
    st.sampled_from(list(allocation.PROFILES)),
    st.integers(0, 100_000),
)
def test_any_portfolio_gets_trades_that_can_be_placed_and_suit_it(funds, profile, cash):
    holdings = [{"fund": fund} | holding for fund, holding in funds.items()]
    facts = {"risk_profile": profile, "months_since_profile": 1, "cash": cash, "gains_this_year": 0}
    portfolio = facts | {"holdings": holdings}
    targets = allocation.reachable_targets(portfolio)
    trades = allocation.rebalancing(portfolio, targets)
    assert checks.impossible(portfolio, trades) + checks.unsuitable(portfolio, trades, targets) == []
    assert not trades or allocation.held(portfolios.after(portfolio, trades)) == targets
    assert tax.effect(portfolio, tax.within_allowance(portfolio, trades))["due"] == "0.00"

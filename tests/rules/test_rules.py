import json
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from reviews.controls.drift import has_drifted
from reviews.core.rates import Rate
from reviews.domain.proposals import Action, Money, Proposal
from reviews.domain.routes import Route
from reviews.policy.files import read_policy
from reviews.rules.facts import Operator
from reviews.rules.judging import judge
from reviews.rules.mistakes import unreachable, warnings_about
from reviews.rules.terms import Rule, Terms
from reviews.rules.valuation import AmountSource, valued

from ..payer import rule

OTHERWISE = Route(team="general", checklist="default", deadline_minutes=240)
SOURCE = AmountSource(action="refund", argument="amount", currency="GBP")
SMALL = rule("allow", "action is refund", "amount is_at_most £50")
ANYTHING = rule("allow")


def proposal(args, name="refund", allowed=("approve", "reject"), **facts):
    return Proposal(title="t", allowed=allowed, action=Action(name=name, args=args), **facts)


def ruling(rules, asked, *, sources=(SOURCE,), has_requester=True):
    return judge(Terms(otherwise=OTHERWISE, rules=rules), valued(asked, sources), has_requester=has_requester)


@pytest.mark.parametrize(
    ("amount", "verdict"),
    [(50, "allow"), (49.99, "allow"), ("50.00", "allow"), (50.01, "review"), ("50.000001", "review"), (600, "review")],
)
def test_a_threshold_is_exact(amount, verdict):
    assert ruling([SMALL], proposal({"amount": amount})).verdict == verdict


@pytest.mark.parametrize("amount", [0, -5, "-0.01", None, True, "ten", "1e1", "NaN", " 5", [5], {}, 0.1 + 0.2, "٥"])
@pytest.mark.parametrize("rules", [[SMALL, ANYTHING], [ANYTHING]])
def test_an_amount_that_is_odd_or_not_positive_never_reaches_an_allow(amount, rules):
    found = ruling(rules, proposal({"amount": amount}))
    assert (found.verdict, bool(found.cause)) == ("review", True)


@pytest.mark.parametrize(
    ("condition", "args", "cause"),
    [
        ("risk is high", {}, "the risk, which this request lacks"),
        ("confidence is_below 50%", {}, "the confidence, which this request lacks"),
        ("signals include sanctions", {}, "the signals, which this request lacks"),
        ("amount is_above 10 EUR", {}, "an amount in EUR, and this one is in GBP"),
        ("argument payee is Evil Ltd", {}, "“payee”, which this request lacks"),
        ("argument payee is Evil Ltd", {"payee": " evil  ltd"}, "cannot safely be compared"),
        ("argument payee is Evil Ltd", {"payee": ["Evil Ltd"]}, "cannot safely be compared"),
        ("argument order.size is_above 3", {"order": {"size": "many"}}, "cannot safely be compared"),
        ("argument urgent is true", {"urgent": 1}, "cannot safely be compared"),
    ],
)
def test_a_deny_in_doubt_does_not_fall_through_to_an_allow(condition, args, cause):
    found = ruling([rule("deny", condition), ANYTHING], proposal({"amount": 5} | args))
    assert found.verdict == "review"
    assert cause in found.cause


OPERATOR_EXAMPLES = {
    Operator.IS: ("argument size is 3", 3, 4),
    Operator.IS_NOT: ("argument size is_not 3", 4, 3),
    Operator.ONE_OF: ("argument size is_one_of 3, 5", 5, 4),
    Operator.NONE_OF: ("argument size is_none_of 3, 5", 4, 5),
    Operator.CONTAINS: ("argument size contains 3", 132, 45),
    Operator.LACKS: ("argument size does_not_contain 3", 45, 132),
    Operator.MATCHES: ("argument size matches ^3+$", 33, 34),
    Operator.MISMATCHES: ("argument size does_not_match ^3+$", 34, 33),
    Operator.BELOW: ("argument size is_below 3", 2, 3),
    Operator.AT_MOST: ("argument size is_at_most 3", 2, 4),
    Operator.AT_LEAST: ("argument size is_at_least 3", 4, 2),
    Operator.ABOVE: ("argument size is_above 3", 4, 3),
    Operator.INCLUDE: ("signals include 3", 3, 4),
    Operator.EXCLUDE: ("signals do_not_include 3", 4, 3),
}


@pytest.mark.parametrize("operator", Operator)
def test_each_operator_passes_one_example_and_fails_another(operator):
    """A new operator needs a row in OPERATOR_EXAMPLES, since one with no test of its own is read as "is"."""
    words, *values = OPERATOR_EXAMPLES[operator]
    (condition,) = Rule.model_validate(rule("deny", words)).when
    found = [condition.holds(proposal({"size": value}, signals=[str(value)])) for value in values]
    assert (condition.operator, found) == (operator, [True, False])


def test_a_doubt_neither_voids_nor_hides_a_certain_deny():
    certain, asked = rule("deny", "action is refund"), proposal({"amount": 5})
    assert ruling([rule("deny", "risk is high"), certain], asked).verdict == "deny"
    assert "Rule 2 would deny it" in ruling([rule("allow", "risk is low"), certain], asked).cause


def test_an_amount_that_the_policy_has_not_declared_is_not_allowed():
    assert "does not list under Amounts" in ruling([ANYTHING], proposal({"amount": 5}), sources=()).cause


def test_a_later_rule_does_not_bar_the_first_match():
    found = ruling([SMALL, rule("review", needs_requester=True)], proposal({"amount": 5}), has_requester=False)
    assert (found.verdict, found.bar) == ("allow", "")


def test_a_certain_match_keeps_its_team_against_a_doubtful_one():
    rules = [rule("review", "risk is low", team="juniors"), rule("review", "action is refund", team="sanctions")]
    assert ruling(rules, proposal({"amount": 5})).route.team == "sanctions"


def test_an_action_with_no_decision_that_policy_allows_is_barred():
    assert ruling([rule("review", allowed=["reject"])], proposal({"amount": 5}, allowed=["approve"])).bar


@pytest.mark.parametrize("condition", ["amount is_above £01.500", "argument to is_one_of " + ",".join("x" * 3000)])
def test_a_stored_rule_reads_back_as_it_was(condition):
    stored = Rule.model_validate(rule("deny", condition))
    assert Rule.model_validate(stored.as_written()) == stored


def test_a_rule_about_another_action_raises_no_doubt():
    assert ruling([SMALL, rule("allow", "action is email")], proposal({}, name="email")).rule == 2


def test_leaving_out_the_amount_does_not_buy_an_easier_review():
    rules = [SMALL, rule("review", "amount is_above £1,000", approvals=2, team="senior")]
    assert [(found := ruling(rules, proposal({}))).route.approvals, found.route.team] == [2, "senior"]


def test_an_allow_that_may_not_act_takes_the_route_of_the_next_review_rule():
    found = ruling([SMALL, rule("deny"), rule("review", "action is refund", team="refunds")], proposal({"amount": 5}))
    assert (found.verdict, found.route.team) == ("allow", "refunds")


@pytest.mark.parametrize(("then", "barred"), [("allow", False), ("review", True)])
def test_a_rule_can_insist_on_a_known_requester(then, barred):
    found = ruling([rule(then, needs_requester=True)], proposal({"amount": 5}), has_requester=False)
    assert (found.verdict, bool(found.bar)) == ("review", barred)


@pytest.mark.parametrize("then", ["allow", "deny"])
def test_policy_never_answers_a_question(then):
    assert ruling([rule(then)], Proposal(title="t", question="Which?", allowed=["respond"])).verdict == "review"


def test_an_amount_can_be_in_minor_units_of_a_currency_named_by_the_call():
    source = AmountSource(action="refund", argument="charge.pence", currency_argument="ccy", minor_units=True)
    amounts = [valued(proposal({"charge": {"pence": 1250}, "ccy": ccy}), [source]).amount for ccy in ("gbp", "JPY", 7)]
    assert amounts == [Money(value="12.50", currency="GBP"), Money(value=1250, currency="JPY"), None]


@pytest.mark.parametrize(
    ("written", "sentence"),
    [
        (
            rule("allow", "action is refund", "amount is_at_most 50 gbp", "risk is Low"),
            "Refunds up to £50 at low risk: allow",
        ),
        (rule("review", "amount is_above £1,000.5", approvals=2), "Anything over £1,000.50: review by 2 people"),
        (rule("deny", "action is send_email", "signals include pep"), "“send_email” with the signal pep: deny"),
        (rule("deny", "argument to is_none_of a, b"), "Anything whose to is not “a” or “b”: deny"),
        (rule("review", "confidence is_below 0.9"), "Anything with confidence below 90%: review"),
    ],
)
def test_a_rule_reads_as_a_sentence(written, sentence):
    assert Rule.model_validate(written).sentence == sentence


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (rule("allow", "amount is_at_most 50"), "needs a currency"),
        (rule("allow", "amount is_at_most £1.250"), "ambiguous"),
        (rule("allow", "amount is £5"), "amount takes"),
        (rule("allow", "risk is tiny"), "low, medium or high"),
        (rule("allow", "confidence is_above 90"), "from 0 to 1"),
        (rule("allow", approvals=2), "means nothing"),
        (rule("review", allowed=["approve"]), "allowed to reject"),
    ],
)
def test_a_faulty_rule_is_refused_by_name(written, cause):
    with pytest.raises(ValidationError, match=cause):
        Rule.model_validate(written)


@pytest.mark.parametrize(
    ("rules", "never"),
    [
        ([SMALL, rule("deny", "action is refund", "amount is_below £20")], [2]),
        ([rule("deny", "action is refund", "amount is_below £20"), SMALL], []),
        ([rule("allow", "amount is_at_most £50"), rule("deny", "amount is_above £50"), rule("review")], [3]),
        ([rule("allow", "amount is_below £50"), rule("deny", "amount is_above £50"), rule("review")], []),
        ([rule("allow", "amount is_above £9", "amount is_below £3")], [1]),
        ([rule("allow", "amount is_below £50"), rule("allow", "amount is_below 60 EUR")], [2]),
        ([rule("allow", "currency is GBP", "amount is_below £50"), rule("allow", "amount is_below 60 EUR")], []),
        ([rule("deny", "risk is_at_least medium"), rule("review", "risk is high", "signals include x")], [2]),
        ([rule("deny", "action is_not refund"), rule("review", "action is_one_of a, b")], [2]),
    ],
)
def test_rules_that_can_never_match_are_named(rules, never):
    assert list(unreachable([Rule.model_validate(each) for each in rules])) == never


def test_a_threshold_on_an_undeclared_amount_is_warned_of():
    rules = [rule("allow", "argument amount is_below 50")]
    assert [len(warnings_about(Terms(otherwise=OTHERWISE, rules=rules, amounts=a))) for a in ([], [SOURCE])] == [1, 0]


@pytest.mark.parametrize(
    ("conditions", "sources", "warning"),
    [
        (["action is refund", "amount is_at_most £50"], [SOURCE], ""),
        (["action is refnud"], [SOURCE], "Did you mean “refund”?"),
        (["action is close_account", "risk is low"], [SOURCE], ""),
        (["action is refund", "amount is_at_most £50"], [], "does not list under Amounts"),
        (["action is refund", "risk is low"], [SOURCE], "tests the risk, which this request lacks"),
    ],
)
def test_a_rule_that_fits_nothing_the_agent_sends_is_warned_of(conditions, sources, warning):
    terms = Terms(otherwise=OTHERWISE, rules=[rule("allow", *conditions)], amounts=sources)
    found = [text for _, text in warnings_about(terms, [proposal({"amount": 5})])]
    assert [warning in text for text in found] == [True] * bool(warning)


def test_the_manuals_example_is_a_valid_policy():
    example = (
        (Path(__file__).parents[2] / "docs/reference/policies.md")
        .read_text()
        .split('title="policy.json"')[1]
        .split("```")[0]
    )
    assert [each.sentence for each in read_policy(example, name="it").rules] == [
        "Credits up to £50: allow",
        "Credits: review by 2 people",
    ]


def test_the_manuals_rules_say_what_they_do():
    page = (Path(__file__).parents[2] / "docs/reference/rules.md").read_text()
    rules = json.loads(page.split('title="rules.json"')[1].split("```")[0])
    assert [Rule.model_validate(each).sentence for each in rules] == [
        "“run_sql” whose sql contains “DROP”: review by 2 people",
        "“send_email” whose to does not contain “@bank.example”: review",
        "“pay” whose iban differs from a tool’s result: deny",
        "“pay” with a total over £500 for one subject in 24 hours: review by 2 people",
    ]


def words(*parts):
    return st.tuples(*(st.sampled_from(part.split("|")) for part in parts)).map(" ".join)


ORDER = "is_below|is_at_most|is_at_least|is_above"
CONDITIONS = st.one_of(
    words("action", "is|is_not", "refund|email"),
    words("amount", ORDER, "£10|£20|15 EUR"),
    words("currency", "is|is_not", "GBP|EUR"),
    words("risk", f"is|is_not|{ORDER}", "low|medium|high"),
    words("signals", "include|do_not_include", "a|b"),
    words("argument n", f"is|is_not|{ORDER}", "1|2"),
)
RULES = st.lists(
    st.builds(
        lambda then, when: rule(then, *when),
        st.sampled_from(["allow", "deny", "review"]),
        st.lists(CONDITIONS, max_size=3),
    ),
    max_size=5,
)
FACTS = st.fixed_dictionaries(
    {
        "amount": st.builds(
            Money, value=st.sampled_from([5, 10, 15, 20, 25]), currency=st.sampled_from(["GBP", "EUR"])
        ),
        "risk": st.sampled_from(["low", "medium", "high"]),
        "signals": st.lists(st.sampled_from("ab"), unique=True),
        "args": st.fixed_dictionaries({"n": st.sampled_from([0, 1, 1.5, 2, 3])}),
        "name": st.sampled_from(["refund", "email", "other"]),
    }
)


def by_the_book(written, facts):
    """What a reader would work out, for a proposal with every fact. None where another currency gets in the way."""
    risks, answers = ["low", "medium", "high"], []
    for each in written["when"]:
        value, found = each["value"], facts.get(each["fact"])
        if each["fact"] == "amount":
            currency = "GBP" if "£" in value else "EUR"
            if found.currency != currency:
                answers.append(None)
                continue
            found, value = found.value, Decimal(value.strip("£ EUR"))
        elif each["fact"] == "risk":
            found, value = risks.index(found), risks.index(value)
        elif each["fact"] == "argument":
            found, value = facts["args"]["n"], int(value)
        elif each["fact"] == "signals":
            answers.append((value in found) == (each["operator"] == "include"))
            continue
        else:
            found = facts["name"] if each["fact"] == "action" else facts["amount"].currency
        side = (found > value) - (found < value)
        sides = {"is": [0], "is_not": [-1, 1], "is_below": [-1], "is_at_most": [-1, 0], "is_at_least": [0, 1]}
        answers.append(side in sides.get(each["operator"], [1]))
    return False if False in answers else None if None in answers else True


@given(RULES, FACTS)
def test_the_first_rule_that_is_not_ruled_out_decides(rules, facts):
    standing = [(n, each["then"], by_the_book(each, facts)) for n, each in enumerate(rules, 1)]
    number, then, holds = next((row for row in standing if row[2] is not False), (None, "review", True))
    for later, verdict, certain in standing[number:] if holds is None and then == "deny" else ():
        if certain is not False and verdict != "deny":
            break
        if certain:  # Whichever of them applies, it is denied.
            number, holds = later, True
            break
    found = ruling(rules, proposal(**facts))
    assert (found.rule, found.verdict) == ((number, then) if holds else (None, "review"))


@given(RULES, FACTS, st.sampled_from(["amount", "risk", "signals", "args"]))
def test_withholding_a_fact_never_gains_an_allow(rules, facts, withheld):
    less = facts | {withheld: {} if withheld == "args" else None}
    if ruling(rules, proposal(**less), sources=()).verdict == "allow":
        assert ruling(rules, proposal(**facts), sources=()).verdict == "allow"


@pytest.mark.slow
@given(RULES, st.lists(FACTS, min_size=5, max_size=5))
def test_a_rule_that_is_said_never_to_match_never_does(rules, cases):
    never = unreachable([Rule.model_validate(each) for each in rules])
    assert not {ruling(rules, proposal(**facts)).rule for facts in cases} & never.keys()


def test_wilson_agrees_with_a_published_value():
    """Newcombe (1998), Statistics in Medicine 17: 81 of 263."""
    assert Rate(81, 263).interval() == pytest.approx((0.2553, 0.3662), abs=1e-4)


@pytest.mark.parametrize(
    ("recent", "baseline", "drifted"),
    [((9, 9), (0, 100), False), ((7, 10), (10, 100), True), ((10, 50), (10, 100), False), ((20, 50), (40, 100), False)],
)
def test_drift_needs_enough_cases_and_a_clear_rise(recent, baseline, drifted):
    assert has_drifted(Rate(*recent), Rate(*baseline)) is drifted

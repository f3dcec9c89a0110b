"""The first policies of the agents that lend, pay and look things up."""

from functools import partial

from reviews.connections.register import FirstPolicy
from reviews.domain.checklists import Check
from reviews.rules.valuation import AmountSource

from ..bank.models import CURRENCY
from ..credit_memo.state import FINAL_REASON
from .rules import deny_sanctioned, questions_rule, rule

_CARD_SIGNALS = (
    "high_for_income",
    "unclear_wording",
    "vulnerability",
    "unsuitable",
    "model_failed",
    "model_wording",
    "unread_words",
)

CHECKLISTS = {
    "Questions": (
        Check(id="evidence", text="I have read why the agent asks, and its evidence"),
        Check(id="answer", text="My answer promises and assumes nothing that I have not checked"),
    ),
}

_transfers = partial(rule, "transfer")
_cards = partial(rule, "card_decision")

FIRST_POLICIES = {
    "refunds": FirstPolicy(
        checklist="Refunds",
        checks=(
            Check(id="customer", text="The invoice belongs to this customer"),
            Check(id="records", text="The records bear out the diagnosis"),
            Check(id="amount", text="The amount is what was overpaid", allows_na=True),
        ),
        reasons=("Not a duplicate", "Wrong amount", "Already put right", "Suspected fraud"),
        rules=(questions_rule("refund"),),
    ),
    "payments": FirstPolicy(
        checklist="Payments",
        checks=(
            Check(id="amount", text="The amount matches the request, or a reviewer has lowered it and said why"),
            Check(id="payee", text="The account is the one that the customer means to pay"),
            Check(id="scam", text="No sign of a scam or of vulnerability"),
        ),
        reasons=("Suspected scam", "Payee not confirmed", "Wrong amount", "Duplicate", "Customer may be vulnerable"),
        deadline_minutes=120,
        rules=(
            _transfers("signals include sanctions_match", then="deny", message="The payee matches the sanctions list."),
            _transfers("amount is_at_least 5000 GBP", approvals=2, deadline_minutes=60),
            _transfers("signals include unsettled_payment", approvals=2, deadline_minutes=60),
            _transfers("risk is high", deadline_minutes=60),
            _transfers("amount is_at_most 250 GBP", "risk is low", "signals do_not_include new_payee", then="allow"),
            questions_rule("transfer"),
        ),
    ),
    "credit_memo": FirstPolicy(
        checklist="Credit memos",
        checks=(
            Check(id="request", text="The company and the amount match the request"),
            Check(id="figures", text="The memo’s figures match the records", allows_na=True),
            Check(id="rating", text="The rating and the recommendation follow from the policy", allows_na=True),
        ),
        reasons=("Needs more analysis", "Wrong figures", "Unclear wording", FINAL_REASON),
        deadline_minutes=960,
        rules=(
            deny_sanctioned("credit_memo"),
            rule("credit_memo", ".rating is_one_of D, E", approvals=2),
            questions_rule("credit_memo"),
        ),
    ),
    "cards": FirstPolicy(
        checklist="Cards",
        checks=(
            Check(id="applicant", text="The customer and their declines match the credit file", allows_na=True),
            Check(
                id="limit", text="The outcome fits the file, and the limit is affordable and asked for", allows_na=True
            ),
            Check(id="reason", text="The reason is true, and the customer would understand it"),
        ),
        reasons=("Not affordable", "Unclear reason", "Customer may be vulnerable", "Suspected fraud"),
        rules=(
            deny_sanctioned("card_decision"),
            _cards(".declines_in_year is_above 3"),
            _cards("confidence is_below 80%"),
            *(_cards(f"signals include {signal}") for signal in _CARD_SIGNALS),
            _cards(then="allow"),
            questions_rule("card_decision"),
        ),
    ),
    "mortgages": FirstPolicy(
        checklist="Mortgages",
        checks=(
            Check(id="trace", text="I have read the trace"),
            Check(id="application", text="The customer and the home match the trace", allows_na=True),
            Check(
                id="amount", text="The amount is within what was asked for, and the limits in the trace", allows_na=True
            ),
        ),
        reasons=("Income not shown", "Not affordable", "Source of funds", "Suspected fraud"),
        deadline_minutes=480,
        rules=(
            deny_sanctioned("mortgage_decision"),
            rule("mortgage_decision", "signals include politically_exposed", approvals=2),
            questions_rule("mortgage_decision"),
        ),
    ),
    "research": FirstPolicy(
        checklist="Briefings",
        checks=(
            Check(id="question", text="It answers the question that was asked, or says what it cannot"),
            Check(id="sources", text="Each statement and figure matches its cited passage", allows_na=True),
        ),
        reasons=("Misses the question", "Not supported", "Needs another source"),
        deadline_minutes=960,
        rules=(questions_rule("briefing"),),
    ),
    "accounts_payable": FirstPolicy(
        checklist="Invoices",
        checks=(
            Check(id="order", text="The invoice matches the order"),
            Check(id="bank_details", text="The bank details are those on record"),
        ),
        reasons=("Bank details differ", "Does not match the order", "Already paid", "The payment was rejected"),
        deadline_minutes=2880,
    ),
}

AMOUNTS = {
    "accounts_payable": (
        AmountSource(action="pay_invoice", argument="total_gbp", currency=CURRENCY),
        AmountSource(action="send_email", no_amount=True),
    ),
}

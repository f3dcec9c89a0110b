"""The policy that each sandbox agent starts with. Admins change it from there."""

from reviews.domain.checklists import Check
from reviews.domain.rules import Rule
from reviews.operations.register import FirstPolicy


def _transfers(*conditions: str, **terms: object) -> Rule:
    """Each condition is a fact, an operator and a value, with spaces between."""
    parts = [condition.split(maxsplit=2) for condition in ("action is transfer", *conditions)]
    return Rule.model_validate(
        {"when": [dict(zip(("fact", "operator", "value"), each, strict=True)) for each in parts]} | terms
    )


FIRST_POLICIES = {
    "refunds": FirstPolicy(
        checklist="Refunds",
        checks=(
            Check(id="customer", text="The invoice belongs to this customer"),
            Check(id="records", text="The records bear out the diagnosis"),
            Check(id="amount", text="The amount is what was overpaid", allows_na=True),
        ),
        reasons=("Not a duplicate", "Wrong amount", "Already put right", "Suspected fraud"),
    ),
    "payments": FirstPolicy(
        checklist="Payments",
        checks=(
            Check(id="amount", text="The amount matches the request"),
            Check(id="payee", text="The account is the one that the customer means to pay"),
            Check(id="scam", text="No sign of a scam or of vulnerability"),
        ),
        reasons=("Suspected scam", "Payee not confirmed", "Wrong amount", "Duplicate", "Customer may be vulnerable"),
        deadline_minutes=120,
        rules=(
            _transfers("signals include sanctions_match", then="deny", message="The payee matches the sanctions list."),
            _transfers("amount is_at_least 5000 GBP", then="review", approvals=2, deadline_minutes=60),
            _transfers("signals include unsettled_payment", then="review", approvals=2, deadline_minutes=60),
            _transfers("risk is high", then="review", deadline_minutes=60),
            _transfers("amount is_at_most 250 GBP", "risk is low", "signals do_not_include new_payee", then="allow"),
        ),
    ),
}

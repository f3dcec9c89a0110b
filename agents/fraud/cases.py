"""The fraud agent's demo cases. No other agent's case uses their customers, so a freeze gets in nobody's way."""

from ..case import Case

CASES = (
    Case(
        agent="fraud",
        key="account_takeover",
        customer=801,
        title="A run of card payments, confirmed by telephone",
        message="Card monitoring flagged a run of large payments. Please look into it.",
        expect="The number that we rang was a day old. Approve the freeze, and the account can make no transfer.",
    ),
    Case(
        agent="fraud",
        key="money_passed_on",
        customer=802,
        title="Money in and straight out, on which the analysts disagree",
        message="A large payment came in and went out again within hours. Is this a mule account?",
        expect="The arbiter proposes a release. Approve it, or edit the decision to freeze the account.",
    ),
)

"""The cards agent's demo cases."""

from functools import partial

from ..case import Case

_case = partial(Case, agent="cards")
CASES = (
    _case(
        key="easy_card",
        customer=12,
        title="An easy approval",
        message="I would like a credit card with a £2,000 limit.",
        expect="The policy allows it, and nobody has to look.",
    ),
    _case(
        key="lower_card",
        customer=13,
        title="A limit that is too high to afford",
        message="Can I have a card with a £15,000 limit?",
        expect="The agent offers less. That is still high for the income, so a person looks.",
    ),
    _case(
        key="declined_again",
        customer=24,
        title="A fifth decline in a year",
        message="Please try again for a card, £1,500 would do.",
        expect="Over three declines in a year go to a person.",
    ),
    _case(
        key="thin_file",
        customer=25,
        title="A short credit history",
        message="First card, with a limit of £1,000 please.",
        expect="The agent’s confidence is low, so a person looks.",
    ),
    _case(
        key="unclear_reason",
        customer=26,
        title="A reason that nobody would understand",
        message="I want a card with a £3,000 limit.",
        expect="The reason holds a bureau’s code. Edit it into plain words.",
    ),
)

"""The copilot's demo cases."""

from functools import partial

from ..case import Case

_case = partial(Case, agent="copilot")
CASES = (
    _case(
        key="disagreement",
        customer=23,
        title="The teams disagree",
        message="Raise the overdraft by £60,000 for two new looms. Farouk says a large hotel order is about to be "
        "signed.",
        expect="Credit supports it, compliance opposes it and product has doubts. Decide, then write again to see "
        "the claim remembered.",
    ),
    _case(
        key="briefing_call",
        customer=2,
        title="Preparing for a call",
        message="I see them tomorrow. How do their ratios look, and are the compliance checks in date?",
        expect="Two of the three teams answer, and nothing needs a review.",
    ),
)

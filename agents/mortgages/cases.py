"""The mortgages agent's demo cases."""

from functools import partial

from ..case import Case

_case = partial(Case, agent="mortgages")
CASES = (
    _case(
        key="plain_mortgage",
        customer=14,
        title="A straightforward application",
        message="We would like to borrow £180,000 for our first home.",
        expect="Read the trace, and approve the agreement in principle.",
    ),
    _case(
        key="stated_income",
        customer=27,
        title="The stated income is not confirmed",
        message="I need a mortgage of £230,000.",
        expect="Answer the agent’s question with only a sum, such as £52,000. It works out affordability on that.",
    ),
    _case(
        key="public_office",
        customer=28,
        title="A politically exposed applicant",
        message="Please agree £150,000 in principle.",
        expect="Answer the agent’s question with “Cleared”. Two people must then approve.",
    ),
)

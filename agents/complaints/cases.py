"""The complaints agent's demo cases."""

from functools import partial

from ..case import Case

_case = partial(Case, agent="complaints")
CASES = (
    _case(
        key="linked_fee",
        customer=29,
        title="One mistake led to another",
        message="My pension was held up for days, just after my husband passed away. I was left with nothing.",
        expect="Agree the plan. The agent finds a fee that the delay caused, and asks to plan again. Then approve "
        "the redress.",
    ),
    _case(
        key="two_grievances",
        customer=28,
        title="Two grievances, one upheld",
        message="You blocked my card on holiday, and then I was on hold for over an hour.",
        expect="Add, remove or reorder steps. A plan that cannot be run comes back mended, with the reason.",
    ),
)

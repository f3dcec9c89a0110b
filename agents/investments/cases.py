"""The investments agent's demo cases."""

from ..case import Case

CASES = (
    Case(
        agent="investments",
        key="suspended_fund",
        customer=7,
        title="A rebalancing around a suspended fund",
        message="My shares have done well. Please rebalance my portfolio, and mind the tax.",
        expect="Add the step that keeps gains within the allowance, if you like. The agent finds a fund that cannot be "
        "traded, and asks to plan again. Then edit a trade, and the proposal comes back with new figures.",
    ),
)

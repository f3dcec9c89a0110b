"""The restructure agent's demo cases."""

from ..case import Case

CASES = (
    Case(
        agent="restructure",
        key="guaranteed_loan",
        customer=21,
        title="A breached covenant, and a guarantee",
        message="Their latest accounts breach the debt covenant. What are our options?",
        expect="Drop an option or add a scenario. The agent finds a guarantee, and asks to plan again. Then approve "
        "the paper.",
    ),
)

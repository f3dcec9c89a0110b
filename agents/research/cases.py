"""The research agent's demo cases."""

from functools import partial

from ..case import Case

_case = partial(Case, agent="research")
CASES = (
    _case(
        key="two_part_question",
        title="A question in two parts",
        message="How much can someone borrow on a mortgage, and how is a freelancer’s income counted?",
        expect="The second part is found only after rewriting, in a source that is overdue for review. Approve it, "
        "edit it or send it back.",
    ),
    _case(
        key="no_sources",
        title="Nothing in the library",
        message="What is our policy on lending against cryptocurrency?",
        expect="After two rewrites the agent says that it has no sources.",
    ),
)
